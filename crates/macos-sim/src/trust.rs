use serde::{Deserialize, Serialize};

/// The Accessibility grant, as this process experiences it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Trust {
    #[default]
    Granted,
    Denied,
    /// Revoked, but `AXIsProcessTrusted` still says yes.
    StaleYes,
    /// Granted, and calls work, but `AXIsProcessTrusted` still says no.
    StaleNo,
    /// Granted, but every call gives `cannotComplete` until the process is replaced.
    StaleCache,
    /// The same, in every process.
    Stuck,
}

impl Trust {
    pub fn in_a_new_process(self) -> Self {
        match self {
            Self::StaleYes => Self::Denied,
            Self::StaleNo | Self::StaleCache => Self::Granted,
            lasting => lasting,
        }
    }

    pub(crate) fn is_claimed(self) -> bool {
        !matches!(self, Self::Denied | Self::StaleNo)
    }

    pub(crate) fn works(self) -> bool {
        matches!(self, Self::Granted | Self::StaleNo)
    }
}
