"""Names for the array types that cross package boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Matrix = NDArray[np.float32]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
#: A structured array, and one of its elements.
Records = NDArray[Any]
Record = Any
