import json
from urllib.request import urlopen

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pwim_keras
from tests.serving.double import warm_up_requests
from tests.tiny import LEFT, RIGHT


@pytest.mark.slow
def test_a_served_model_takes_records_field_by_field(records_folder, linker, tmp_path):
    left, right = LEFT[:20], [RIGHT[0] | {"price": "N/A"}, *RIGHT[1:20]]
    expected = linker.score(left, right)
    exported = pwim_keras.export(records_folder, tmp_path).path
    with (
        pwim_keras.Server(tmp_path, "m", port=0) as server,
        pwim_keras.Client(server.address, "m") as client,
    ):
        assert {name for name, _ in warm_up_requests(exported)} == set(client.metadata())
        assert_allclose(client.score(pd.DataFrame(left), right), expected, atol=1e-5)
        assert client.score(["kettle"], ["mug"]) == pytest.approx(linker.score(["kettle"], ["mug"]))
        sides = (("left", left[0]), ("right", right[0]))
        row = {f"{side}_{name}": own[name] for side, own in sides for name in own if name != "id"}
        body = json.dumps({"signature_name": "records", "instances": [row]}).encode()
        with urlopen(f"http://{server.rest_address}/v1/models/m:predict", body) as reply:
            assert json.load(reply)["predictions"][0]["score"] == pytest.approx(
                expected[0], abs=1e-5
            )
