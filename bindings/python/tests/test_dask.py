"""Arrays as the chunks of a Dask array, across two worker processes."""

import os

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy import ndimage
from support import assert_matches

import ndgpu as nd

HOST = np.arange(48.0).reshape(6, 8) % 7


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path_factory.mktemp("dask"))}
    # With no dashboard the scheduler still serves HTTP, by default on every interface.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


def chunked(host):
    return da.from_array(host, chunks=(3, 4)).map_blocks(nd.asarray)


def assert_computes(lazy, expected):
    """Every chunk is an ndgpu array on its worker, and so is the whole."""
    kinds = dask.compute(*(dask.delayed(type)(chunk) for chunk in lazy.to_delayed().ravel()))
    assert kinds
    assert all(issubclass(kind, nd.Array) for kind in kinds)
    assert_matches(lazy.compute(), expected, 4)


def test_a_reduction(client):
    x = chunked(HOST)
    assert_computes((np.sqrt(x) + 1).sum(axis=0), (np.sqrt(HOST) + 1).sum(axis=0))
    assert_computes(x.mean(), HOST.mean())
    assert_computes(x.max(axis=1), HOST.max(axis=1))
    assert_computes(x.std(axis=1), HOST.std(axis=1))


def test_an_einsum(client):
    x = chunked(HOST)
    assert_computes(da.einsum("ik,jk->ij", x, x), HOST @ HOST.T)
    assert_computes(x.T @ x, HOST.T @ HOST)


def test_overlapping_chunks(client):
    smooth = chunked(HOST).map_overlap(lambda u: nd.roll(u, 1, 0) + nd.roll(u, -1, 1), depth=1, boundary="periodic")
    assert_computes(smooth, np.roll(HOST, 1, 0) + np.roll(HOST, -1, 1))


def test_a_stencil_steps_overlapping_chunks(client):
    def diffuse(chunk):
        u = nd.sca.create_descriptor(chunk.copy())
        nd.sca.create_stepper({u: u + 0.125 * u.laplacian()}).run(2)
        return u.arr

    expected = HOST
    for _ in range(2):
        expected = expected + 0.125 * ndimage.laplace(expected, mode="wrap")
    assert_computes(chunked(HOST).map_overlap(diffuse, depth=2, boundary="periodic", meta=nd.zeros((0, 0))), expected)


def test_an_array_travels_between_workers(client):
    first, second = client.scheduler_info()["workers"]
    made = client.submit(lambda: (os.getpid(), nd.arange(4) * 2), workers=[first])
    used = client.submit(lambda sent: (sent[0] != os.getpid(), sent[1] + nd.ones(4, int)), made, workers=[second])
    moved, result = used.result()
    assert moved
    assert_matches(result, np.array([1, 3, 5, 7]))
