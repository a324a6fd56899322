"""Start here: what is this about?"""

from spatialfair_core.ui.tour.tour import tour

tour()
