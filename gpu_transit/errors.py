"""The errors that gpu-transit raises. Each message names the cause and the remedy."""


class TransitError(Exception):
    """The base of every error that input, options or the machine can cause."""


class InputError(TransitError, ValueError):
    """A file, table or option cannot be used."""


class DeviceError(TransitError, RuntimeError):
    """The device that was asked for is not there."""


class NotEnoughMemory(TransitError, MemoryError):
    """The work does not fit in memory, even in its smallest blocks."""


class WorkerError(TransitError, RuntimeError):
    """A cluster or its workers failed. The work that was finished is kept."""
