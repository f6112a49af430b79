"""What federated datasets add to their boxes: which classes were checked on which images."""

from boxscore.support.options import Options
from boxscore.tables import Truth


def with_federated_files(truth: Truth, options: Options) -> Truth:
    """Apply Open Images' `image_labels`, then its `hierarchy`. Doing so again changes nothing."""
    if "image_labels" in options:
        from boxscore.formats.federation.image_labels import with_image_labels

        truth = with_image_labels(truth, options["image_labels"])
    if "hierarchy" in options:
        from boxscore.formats.federation.hierarchy import with_hierarchy

        truth = with_hierarchy(truth, options["hierarchy"])
    return truth
