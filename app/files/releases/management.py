"""What can be done to a release on record. The client loads this when it is first needed."""

from app.files.releases.links import disable, enable
from app.files.releases.listing import list_releases
from app.files.releases.remove import remove
from app.files.releases.verify import verify


class Management:
    releases = staticmethod(list_releases)
    verify = staticmethod(verify)
    enable = staticmethod(enable)
    disable = staticmethod(disable)
    remove = staticmethod(remove)
