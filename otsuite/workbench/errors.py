"""The exceptions whose messages are meant for the user."""

from learners.errors import OutOfSteps, SettingError, Unsuitable, WorkerError
from otio import InputError

USER_ERRORS = (InputError, SettingError, Unsuitable, OutOfSteps, WorkerError)
