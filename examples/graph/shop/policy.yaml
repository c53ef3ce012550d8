format: 1
stream: shop
serial: 12
automatic: true
rules:
  # Every 1.x passes through 2.0.0, and 1.0.0 through 1.2.0 before that.
  - {action: barrier, version: 2.0.0, reason: Migrates the orders table}
  - {action: removeEdge, from: 1.0.0, to: 2.0.0, reason: The migration needs the index of 1.1}
  - {action: addEdge, from: 1.0.0, to: 1.2.0}
  - {action: deadend, version: 2.0.1, reason: Corrupts the cart cache; install it afresh}
  - {action: throttle, to: 2.1.0, fraction: 1, reason: Released to all}
  - {action: rollout, to: 2.2.0, start: 2027-01-11T09:00:00Z, duration: 48h, curve: linear}
  - action: pause
    to: 2.2.0
    since: 2027-01-11T21:00:00Z
    until: 2027-01-12T09:00:00Z
    reason: Checkout errors, which came from the payment provider
