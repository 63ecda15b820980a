import pytest
from cache.kit import build, contents, everything

import mt_labels as mt


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:This process .* fork")
@pytest.mark.parametrize(("start", "workers"), [("fork", 2), ("spawn", 1)])
def test_loader_workers_read_what_the_parent_reads(samples, out, start, workers):
    torch = pytest.importorskip("torch")
    build(samples, out)
    cache = mt.open_cache(out)
    everything(cache[0])
    loader = torch.utils.data.DataLoader(
        cache,
        batch_size=None,
        collate_fn=everything,
        num_workers=workers,
        multiprocessing_context=start,
    )
    assert list(loader) == contents(out)
