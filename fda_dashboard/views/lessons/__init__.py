"""The lessons, one a module. Their titles and the keys of their controls are the public form of a URL."""

from . import direction, fooling, kernels, projection, random_features, regularization, speed

LESSONS = {
    "1 Fisher's idea": direction.LESSON,
    "2 Why regularize": regularization.LESSON,
    "3 Random projection": projection.LESSON,
    "4 Kernels": kernels.LESSON,
    "5 Random features": random_features.LESSON,
    "6 Speed": speed.LESSON,
    "7 Fooling yourself": fooling.LESSON,
}
