"""Views with strides of one's own choice."""

from ndgpu._generated.functions import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]
