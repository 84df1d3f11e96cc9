#pragma once

#include "snapshot/codec.h"
#include "snapshot/snapshot.h"

namespace gpuvet {

void convert(Codec& io, Machine& machine);
void convert(Codec& io, RecordedTarget& record);

}  // namespace gpuvet
