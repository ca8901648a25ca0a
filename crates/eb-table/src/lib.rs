//! Reads numeric columns from text tables as people save them.
