//! A lazy reader and a writer of LLVM bitcode.
