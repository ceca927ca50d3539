// How background work stays out of the way of queries.
#pragma once

#include <cstdint>

namespace lowdim {

enum class Priority : uint8_t { kNormal, kLow };

// Makes the calling thread yield the CPU to threads of normal priority, for good.
void LowerThreadPriority();

// For long loops to call between their steps. Linux now and then picks a lowered thread ahead of a
// query that is ready, and would look again only at its next tick, 4 ms later at 250 Hz. This makes
// it look sooner. It does nothing on other threads, and mostly just reads the clock.
void GiveWay();

}  // namespace lowdim
