"""A query that holds on partial data does not open a Fleet's next stage."""

import json
from contextlib import closing

from lab.serving import serve_http
from support import fleets as f

HOLDS = {"status": "success", "data": {"resultType": "scalar", "result": [0, "1"]}}
HINT = "PromQL info: metric might not be a counter"


def test_partial_data_holds_the_next_stage(shops):
    answer = HOLDS | {"warnings": [HINT, "store eu-1 is down"]}
    with closing(serve_http(lambda call: call.reply(200, json.dumps(answer).encode()))) as server:
        shops.push("1")
        shops.join("canary", "shop")
        check = {"url": f"http://127.0.0.1:{server.port}", "query": "1", "interval": "200ms"}
        shops.open(f.template(), f.fleet(rollout=f.staged(f.stage("canary"), prometheus=check)))
        shops.wait_held("shop", "WaitingForStage", "may be partial: store eu-1 is down")
        answer = HOLDS | {"isPartial": True}
        shops.wait_held("shop", "WaitingForStage", "its data is partial")
        assert not shops["shop"].exists("deployment", "web")
        answer = HOLDS | {"warnings": [HINT]}
        shops.wait_fleet("RolledOut", healthy=2)
