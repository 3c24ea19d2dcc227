import enum

class Status(enum.IntEnum):
    OK = 0
    NO_MEMORY = -1
    BAD_SIZE = -2
    BAD_VALUE = -3
    BAD_MODEL = -4

def get_include() -> str: ...
