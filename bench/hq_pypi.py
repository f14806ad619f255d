"""Runs one job on the local cluster of PyPI's hyperqueue, and prints the seconds it took.

A program of its own, so that the cluster's threads are gone before the next contestant runs.
"""

import sys
import time

from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig


def main(folder: str, workers: str, cores: str, tasks: str, program: str) -> None:
    def make_job(size: int) -> Job:
        job = Job(default_workdir=folder)
        for number in range(1, size + 1):
            job.program([program, str(number)], stdout=None, stderr=None)
        return job

    with LocalCluster(folder) as cluster:
        for _ in range(int(workers)):
            cluster.start_worker(WorkerConfig(cores=int(cores)))
        client = cluster.client()
        # This interface cannot list workers, so a small job waits for them.
        client.wait_for_jobs([client.submit(make_job(50))])

        job = make_job(int(tasks))
        started = time.perf_counter()
        if not client.wait_for_jobs([client.submit(job)]):
            sys.exit("some tasks failed")
        print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
