from maintenance import *  # noqa: F403
