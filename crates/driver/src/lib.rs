//! Turns a DPC++ link command into a plan, finds its inputs and runs its host link.
