use pairwise_core::ErrorKind;

/// The exit codes of failures, which are PICT's. The cause has been reported already.
#[derive(Clone, Copy)]
pub enum Exit {
    TooLarge = 1,
    Failed = 2,
    BadOption = 3,
    BadModel = 4,
    BadConstraints = 5,
    BadRows = 6,
    /// What shells report for Ctrl-C.
    Interrupted = 130,
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::TooLarge => Self::TooLarge,
            ErrorKind::Options => Self::BadOption,
            ErrorKind::Model => Self::BadModel,
            ErrorKind::Constraint | ErrorKind::Unsatisfiable => Self::BadConstraints,
            ErrorKind::RequiredRow | ErrorKind::Suite => Self::BadRows,
            ErrorKind::Interrupted => Self::Interrupted,
            _ => Self::Failed,
        }
    }
}
