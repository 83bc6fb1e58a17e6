//! The dimensions of an event of LLM usage, as the clients' adapters set them.

use std::collections::BTreeMap;

pub const MODEL: &str = "model";
pub const KIND: &str = "kind";
const SERVICE: &str = "service";
const PROMPT: &str = "prompt";
pub const NAMES: [&str; 4] = [MODEL, KIND, SERVICE, PROMPT];

/// The numbers of tokens at which `prompt` takes its next value.
pub const THRESHOLDS: [u64; 6] = [32_000, 128_000, 200_000, 256_000, 272_000, 512_000];

/// A rule's conditions.
pub type When = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Input,
    CacheRead,
    CacheWrite,
    CacheWrite1h,
    AudioInput,
    AudioCacheRead,
    Output,
    Reasoning,
    AudioOutput,
    ImageOutput,
}

impl Kind {
    pub const ALL: [Self; 10] = [
        Self::Input,
        Self::CacheRead,
        Self::CacheWrite,
        Self::CacheWrite1h,
        Self::AudioInput,
        Self::AudioCacheRead,
        Self::Output,
        Self::Reasoning,
        Self::AudioOutput,
        Self::ImageOutput,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::CacheRead => "cache_read",
            Self::CacheWrite => "cache_write",
            Self::CacheWrite1h => "cache_write_1h",
            Self::AudioInput => "audio_input",
            Self::AudioCacheRead => "audio_cache_read",
            Self::Output => "output",
            Self::Reasoning => "reasoning",
            Self::AudioOutput => "audio_output",
            Self::ImageOutput => "image_output",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Batch,
    Flex,
    Priority,
}

impl Service {
    pub const ALL: [Self; 3] = [Self::Batch, Self::Flex, Self::Priority];

    fn name(self) -> &'static str {
        match self {
            Self::Batch => "batch",
            Self::Flex => "flex",
            Self::Priority => "priority",
        }
    }
}

/// What all the events of one request have in common, besides the model.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    /// `None` for the standard one.
    pub service: Option<Service>,
    /// The prompt has more tokens than this.
    pub over: u64,
}

impl Request {
    pub const PLAIN: Self = Self { service: None, over: 0 };

    /// Each that events can tell apart, those with fewer dimensions first.
    pub fn all() -> Vec<Self> {
        let services = [None].into_iter().chain(Service::ALL.map(Some));
        let of_service = |service| [0].into_iter().chain(THRESHOLDS).map(move |over| Self { service, over });
        let mut all: Vec<_> = services.flat_map(of_service).collect();
        all.sort_by_key(|request| request.conditions());
        all
    }

    pub fn conditions(self) -> usize {
        usize::from(self.service.is_some()) + usize::from(self.over > 0)
    }

    pub fn when(self) -> When {
        let service = self.service.map(|service| (SERVICE.to_owned(), service.name().to_owned()));
        service.into_iter().chain((self.over > 0).then(|| (PROMPT.to_owned(), prompt(self.over)))).collect()
    }

    /// The one that some conditions name, unless they have a name or a value that no adapter sets.
    pub fn named(when: &When) -> Option<Self> {
        when.iter().try_fold(Self::PLAIN, |request, (name, value)| match name.as_str() {
            MODEL => Some(request),
            KIND => Kind::named(value).map(|_| request),
            SERVICE => {
                let service = Service::ALL.into_iter().find(|service| service.name() == value)?;
                Some(Self { service: Some(service), ..request })
            }
            PROMPT => Some(Self { over: THRESHOLDS.into_iter().find(|&over| prompt(over) == *value)?, ..request }),
            _ => None,
        })
    }
}

fn prompt(threshold: u64) -> String {
    format!("over_{}k", threshold / 1000)
}

/// The model of a rule that an import could have made.
pub fn imported_model(when: &When) -> Option<&str> {
    Request::named(when).and(when.get(MODEL)).map(String::as_str)
}
