"""Ranks exchange buffers with mpi4py, which uses large counts wherever it finds them."""
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
world.Sendrecv(bytes(1000 * (rank + 1)), (rank + 1) % size, 0, bytearray(1000 * size))
gathered = bytearray(size * (size + 1) // 2)
world.Allgatherv(bytes([rank] * (rank + 1)), (gathered, [i + 1 for i in range(size)]))
assert list(gathered) == [i for i in range(size) for _ in range(i + 1)]
try:
    world.Barrier_init().Free()
except (NotImplementedError, AttributeError):
    pass
