//! Trace sites: the source locations whose execution is recorded.

use serde::{Deserialize, Serialize};

use super::instrument::{ValueBits, ValueLayout};
use crate::base::scalar_type::ScalarType;
use crate::wgsl::DeviceFault;

/// The category of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
}

impl AccessKind {
    /// Returns the label that reports display.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic => "atomic",
        }
    }
}

/// One instrumented operation on a source line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TraceSite {
    pub line: usize,
    pub kind: SiteKind,
    /// The layout of the value recorded with each event.
    pub value_layout: ValueLayout,
}

/// The operation at a site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SiteKind {
    Access(MemoryAccess),
    /// A barrier, and the address spaces that it orders.
    Barrier {
        orders_workgroup: bool,
        orders_storage: bool,
    },
    /// An assignment to a thread-local variable. Each `[]` in `name` is a placeholder for a recorded index.
    Assign {
        name: String,
        function_name: String,
        is_parameter: bool,
    },
    /// The evaluation of a branch condition.
    Branch(BranchKind),
    /// An index into a thread-local array, recorded only when it is out of bounds.
    LocalIndex {
        name: String,
        element_count: u32,
    },
    /// A fault reported by translated code.
    Fault(DeviceFault),
}

/// The statement that a condition controls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BranchKind {
    If,
    Switch,
    /// The loop runs another iteration if the condition is true.
    LoopCondition,
    /// The loop exits if the condition is true.
    BreakIf,
}

/// An access to storage or workgroup memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryAccess {
    pub kind: AccessKind,
    pub effect: AccessEffect,
    /// For an atomic load or store, whether its order relative to other threads cannot affect the result.
    pub is_order_independent: bool,
    /// Whether every thread stores the same constant.
    pub stores_constant: bool,
    /// For a store, the sites of the loads that its value is computed from, if statically known.
    pub source_load_sites: Option<Vec<usize>>,
    pub name: String,
    /// The binding index of the storage buffer. `None` for workgroup memory.
    pub binding: Option<u32>,
    /// The index of the global variable in the module.
    pub variable_index: usize,
    /// The size of the word in which this site's addresses and lengths are measured: 4, or 1 for `char` and 2 for
    /// `short`.
    pub unit_bytes: u32,
    /// The number of words that one access loads or stores.
    pub width_words: u32,
    /// The word offset and element stride of the outermost array. `None` if there is no array.
    pub array_layout: Option<[u32; 2]>,
    /// The size of a workgroup variable, in words.
    pub word_count: u32,
}

/// The effect of an access on its element.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AccessEffect {
    Load,
    Store,
    /// An atomic read-modify-write. Its recorded values are the old value, the operand and the comparand.
    Update(AtomicOperation),
}

/// An atomic read-modify-write operation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AtomicOperation {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Min,
    Max,
    Exchange,
    CompareExchange,
}

impl AtomicOperation {
    /// Computes the value that the operation stores.
    pub fn compute_result(self, [old_value, operand, comparand, _]: ValueBits, scalar_type: ScalarType) -> u32 {
        let is_less = scalar_type.decode_word(operand) < scalar_type.decode_word(old_value);
        match self {
            Self::Add if scalar_type == ScalarType::F32 => {
                (f32::from_bits(old_value) + f32::from_bits(operand)).to_bits()
            }
            Self::Add => old_value.wrapping_add(operand),
            Self::Subtract => old_value.wrapping_sub(operand),
            Self::And => old_value & operand,
            Self::Or => old_value | operand,
            Self::Xor => old_value ^ operand,
            Self::Min if is_less => operand,
            Self::Max if !is_less => operand,
            Self::CompareExchange if old_value == comparand => operand,
            Self::Exchange => operand,
            Self::Min | Self::Max | Self::CompareExchange => old_value,
        }
    }
}

impl MemoryAccess {
    /// Returns whether the value of this store may depend on the load at `load_site`.
    pub fn can_depend_on_load(&self, load_site: usize) -> bool {
        self.source_load_sites.as_ref().is_none_or(|sites| sites.contains(&load_site))
    }

    /// Returns whether `other` accesses the same variable with the same `unit_bytes`.
    pub fn has_same_addressing(&self, other: &Self) -> bool {
        (self.variable_index, self.unit_bytes) == (other.variable_index, other.unit_bytes)
    }

    /// Returns the byte range that an access at `address` covers.
    pub fn get_byte_range(&self, address: u32) -> std::ops::Range<u64> {
        let start = u64::from(address) * u64::from(self.unit_bytes);
        start..start + u64::from(self.width_words) * u64::from(self.unit_bytes)
    }

    /// Returns the size in words of one element of the outermost array.
    pub fn get_element_word_count(&self) -> u32 {
        self.array_layout.map_or(self.width_words, |[_, element_words]| element_words).max(1)
    }

    /// Formats `word` as `tile[3]`, or `tile[3][1]` for a composite element. An index that underflowed is shown as
    /// negative.
    pub fn format_element_name(&self, word: u32) -> String {
        let Some([start, _]) = self.array_layout else { return self.name.clone() };
        let (word, element_words) =
            (word.wrapping_sub(start).cast_signed(), self.get_element_word_count().cast_signed());
        let (outer, inner) =
            (word.div_euclid(element_words), word.rem_euclid(element_words) / self.width_words.max(1).cast_signed());
        if self.get_element_word_count() < 2 * self.width_words {
            format!("{}[{outer}]", self.name)
        } else {
            format!("{}[{outer}][{inner}]", self.name)
        }
    }
}

impl TraceSite {
    /// Returns the memory access, if this is an access site.
    pub fn get_access(&self) -> Option<&MemoryAccess> {
        if let SiteKind::Access(access) = &self.kind { Some(access) } else { None }
    }

    pub fn is_barrier(&self) -> bool {
        matches!(self.kind, SiteKind::Barrier { .. })
    }

    /// Formats the name of the variable or element that an event with index `word` refers to.
    pub fn format_operand_name(&self, word: u32) -> Option<String> {
        match &self.kind {
            SiteKind::Access(access) => Some(access.format_element_name(word)),
            SiteKind::Assign { name, .. } => Some(match name.split("[]").collect::<Vec<_>>()[..] {
                [prefix, suffix] => format!("{prefix}[{word}]{suffix}"),
                [prefix, infix, suffix] => format!("{prefix}[{}]{infix}[{}]{suffix}", word >> 16, word & 0xffff),
                _ => name.clone(),
            }),
            SiteKind::LocalIndex { name, .. } => Some(format!("{name}[{}]", word.cast_signed())),
            SiteKind::Barrier { .. } | SiteKind::Branch(_) | SiteKind::Fault(_) => None,
        }
    }

    /// Returns the value of the variable or element after an event that recorded `bits`.
    pub fn compute_resulting_value(&self, bits: ValueBits) -> ValueBits {
        match (self.get_access().map(|access| access.effect), self.value_layout.scalar_types.first()) {
            (Some(AccessEffect::Update(operation)), Some(Some(scalar_type))) => {
                [operation.compute_result(bits, *scalar_type), 0, 0, 0]
            }
            _ => bits,
        }
    }
}
