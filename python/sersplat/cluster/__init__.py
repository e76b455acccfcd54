"""Spreading an analysis over a Dask cluster. Dask is imported only once a scheduler is named. See docs/cluster.md."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sersplat.errors import SersplatError, UsageError

if TYPE_CHECKING:
    from sersplat.cluster.portable import Portable
    from sersplat.data.result import Result
    from sersplat.data.spectra import Spectra


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address or a cluster, closed afterwards. A client or None is passed through."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('a scheduler needs Dask, which is not installed: pip install "dask[distributed]"') from None
    if isinstance(scheduler, Client):
        if scheduler.status != "running" or scheduler.asynchronous:
            raise UsageError("the Dask client is closed or asynchronous: pass an open, ordinary one, or an address")
        yield scheduler
        return
    address = getattr(scheduler, "scheduler_address", scheduler)
    wrong = f"a scheduler is an address such as tcp://127.0.0.1:8786, or a Dask client or cluster, not {scheduler!r}"
    # Given nothing, Dask would start a cluster of its own.
    if not isinstance(address, str) or not address.strip():
        raise UsageError(wrong)
    try:
        client = Client(scheduler, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise UsageError(f"{wrong} ({error})") from None
    except OSError as error:
        raise SersplatError(
            f"no Dask scheduler answers at {address} ({error}): start it, or check the address"
        ) from None
    # Dask logs a lost scheduler with its traceback, and the error that follows says all there is to say.
    (log := logging.getLogger("distributed.client")).addFilter(quiet := lambda _: False)
    try:
        with client:
            yield client
    finally:
        log.removeFilter(quiet)


def spread(method: Portable, scheduler: Any, chunks: Callable[[Any], Iterator[Spectra]]) -> Iterator[Result]:
    """Judge on the cluster what `chunks(read)` yields, where `read` stands in for iterating over a `Source`."""
    with connected(scheduler) as client:
        from sersplat.cluster.job import judged

        yield from judged(client, method, chunks)
