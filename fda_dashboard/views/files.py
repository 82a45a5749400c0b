"""Until its last user imports from file_widgets."""

from ..file_widgets import group_picker as group_picker
