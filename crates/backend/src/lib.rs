//! Runs the stock device tools on single images.
