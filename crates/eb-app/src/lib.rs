//! The options, reports and pictures that the ebayes front ends share.
