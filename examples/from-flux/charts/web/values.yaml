region: nowhere
