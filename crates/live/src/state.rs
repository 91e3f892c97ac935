use serde::Serialize;

/// What a session is doing. The list is closed: Codogotchi reads any other word as idle.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    #[default]
    Idle,
    /// The turn is over.
    Standby,
    Errored,
    /// Blocked within a turn.
    WaitingForInput,
    Thinking,
    Reading,
    Cramming,
    Implementing,
    Editing,
    Searching,
    WebSearch,
    Testing,
    Verifying,
    GitOps,
    Revive,
    TicketStarted,
    TicketCompleted,
    Advance,
    RedTdd,
    GreenTdd,
    OpenPr,
    AdversarialReview,
    PollReview,
    RecordReview,
    ReviewClean,
}

impl State {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn label(self) -> &'static str {
        match self {
            Self::Idle => "Idle",
            Self::Standby => "Standby",
            Self::Errored => "Error",
            Self::WaitingForInput => "Waiting",
            Self::Thinking => "Thinking",
            Self::Reading => "Reading",
            Self::Cramming => "Cramming",
            Self::Implementing => "Coding",
            Self::Editing => "Editing",
            Self::Searching => "Searching",
            Self::WebSearch => "Web Search",
            Self::Testing => "Testing",
            Self::Verifying => "Verifying",
            Self::GitOps => "Git Ops",
            Self::Revive => "Revive",
            Self::TicketStarted => "Ticket Start",
            Self::TicketCompleted => "Ticket Done",
            Self::Advance => "Advancing",
            Self::RedTdd => "Red TDD",
            Self::GreenTdd => "Green TDD",
            Self::OpenPr => "Open PR",
            Self::AdversarialReview => "Adv Review",
            Self::PollReview => "Polling",
            Self::RecordReview => "Recording",
            Self::ReviewClean => "Review Clean",
        }
    }

    /// Its claim to a seat under the session cap.
    pub fn rank(self) -> u8 {
        match self {
            Self::Idle | Self::Standby => 0,
            Self::Errored => 1,
            Self::WaitingForInput => 2,
            _ => 3,
        }
    }

    /// The agent is working.
    pub fn is_in_flight(self) -> bool {
        self.rank() == 3
    }

    /// A step of a delivery tool, which a sidecar reports.
    pub fn is_gate(self) -> bool {
        self as u8 >= Self::TicketStarted as u8
    }
}
