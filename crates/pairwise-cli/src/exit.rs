use pairwise_core::ErrorKind;

/// How a run fails. The cause has been reported already.
#[derive(Clone, Copy)]
pub enum Exit {
    /// The answer of `verify` or `explain`.
    No,
    TooLarge,
    Failed,
    BadOption,
    BadModel,
    BadConstraints,
    BadRows,
    Interrupted,
}

impl Exit {
    /// PICT's codes, and what shells report for Ctrl-C.
    pub fn code(self) -> u8 {
        match self {
            Self::No | Self::TooLarge => 1,
            Self::Failed => 2,
            Self::BadOption => 3,
            Self::BadModel => 4,
            Self::BadConstraints => 5,
            Self::BadRows => 6,
            Self::Interrupted => 130,
        }
    }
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
