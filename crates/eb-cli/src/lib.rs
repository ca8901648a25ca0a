//! The ebayes command.
