"""The runner's entry on the gvisor engine.

A container has two processes. The supervisor is process 1: it talks to the host and runs
none of the code. It forks the worker, which confines itself and runs the job.
"""
