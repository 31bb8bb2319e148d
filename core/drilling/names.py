"""The usual names of a drill table's columns, for `usual_field`."""

_UNIT = r"(m|ft|feet|metres|meters)?"
_DEGREES = r"(deg|degrees)?"

FROM_NAMES = (rf"(depth|samp|sample|geol|interval|m)?from(depth)?{_UNIT}", rf"(desde|de|top|start)(depth)?{_UNIT}")
TO_NAMES = (rf"(depth|samp|sample|geol|interval|m)?to(depth)?{_UNIT}", rf"(hasta|ate|bottom|base|end)(depth)?{_UNIT}")
DEPTH_NAMES = (rf"(survey|surv|measured|downhole)?(depth|at|md|distance|dist|profundidad){_UNIT}", *FROM_NAMES)
AZIMUTH_NAMES = (
    rf"(grid|utm|mga)(azimuth|azim|azi|az){_DEGREES}|(azimuth|azim|azi|az)(grid|utm|mga){_DEGREES}",
    rf"(collar)?(azimuth?|azim|azi|azm|az|bearing|brg){_DEGREES}",
    r"(true|nat|orig)(azimuth|azi|az)|(azimuth|azi|az)true",
)
DIP_NAMES = (rf"(collar)?dip{_DEGREES}", rf"(inclination|incl|inc|plunge|inclinacion|buzamiento){_DEGREES}")
