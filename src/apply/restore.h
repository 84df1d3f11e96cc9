#pragma once

#include "apply/undo_record.h"
#include "model/plan.h"

namespace gpuvet {

/// The changes of a finished fix, as `now` has them. Throws Error if one of their paths has changed again.
Listing changes_still_in_place(const UndoRecord& record, const Listing& now);

/// Brings the paths of `changes` back to their earlier state, and fills in `undone`. A file is deleted only if it is
/// marked as the fix's; any other is moved to a new folder in `kept`. A path that fails does not stop the others; it
/// throws Error at the end. After that or an interruption, it can be done again.
void restore(const UndoRecord& record, const Listing& changes, const std::string& kept, Undone& undone);

}  // namespace gpuvet
