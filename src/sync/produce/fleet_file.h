/* fleet.yaml, which Rancher Fleet's users keep beside their content. */
#pragma once

#include "sync/produce/produce.h"

/* Reads the one in the content's folder, or else at the top of its source, into bundle's schedule
 * and namespaces. Having none is fine. */
bool fleet_file_read(const Content *content, Bundle *bundle, Err *err);
