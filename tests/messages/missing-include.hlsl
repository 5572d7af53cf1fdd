// -T ps_4_0
#include "nowhere.h"
