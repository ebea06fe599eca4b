"""The first start trains on the bundled sample."""

from support.servers import wait_for
from support.service import Service


def test_the_first_start_gives_a_comparison_even_offline_and_a_deleted_sample_stays_away(tmp_path):
    with Service(tmp_path, warm_up=True).serve(demo=True) as service:
        api = service.http
        api.succeeded(api.json("GET", "/v1/jobs")["data"][-1])
        (job,) = wait_for(lambda: api.json("GET", "/v1/jobs")["data"][:-1], what="the sample's second job")
        job = api.succeeded(job)
        assert "model-written" in job["name"]
        wait_for(lambda: "kernels are ready" in service.logs(), 600, "the warm-up")
        path = f"/v1/tokenizers/{job['tokenizer_id']}"
        report = api.json("GET", f"{path}/report")
        assert report["baseline"] is not None
        ours, textbook = report["corpus"]["measurements"]
        assert ours["glossary"]["whole"] > textbook["glossary"]["whole"]
        assert api.json("GET", f"{path}/terms?source=glossary&change=worse")["data"] == []

        (corpus,) = api.json("GET", "/v1/corpora")["data"]
        api.json("DELETE", f"/v1/corpora/{corpus['id']}")
        service.processes[0].stop()
        service.start("serve", "demo=True", warm_up=False)
        assert api.json("GET", "/v1/corpora")["data"] == []
