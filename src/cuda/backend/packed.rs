//! Lowers loads and stores of any type in packed memory, which is declared as words or vectors of words.

use super::LoweringContext;
use super::access::build_atomic_load;
use super::helpers::{self, HelperFunction};
use super::places::PlaceCandidate;
use super::scalars::{get_member_name, get_storage_type};
use super::wgsl_expr::WgslExpr;
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::passes::error::LoweringError;
use crate::cuda::passes::memory_usage::as_word_vector;

impl LoweringContext<'_> {
    /// Returns the number of words in one storage element of a packed allocation.
    pub(super) fn get_vector_width(&self, allocation_index: usize) -> u32 {
        self.get_usage(allocation_index).get_vector_width()
    }

    /// Returns the scalar type and length of `ty` if it is a vector that covers exactly one storage element.
    fn as_storage_vector(&self, allocation_index: usize, ty: &CType) -> Option<(CScalar, u32)> {
        as_word_vector(ty).filter(|(_, length)| *length == self.get_vector_width(allocation_index))
    }

    /// Returns the storage element that contains `candidate`, whose offset may be evaluated more than once.
    fn select_storage_element(&self, candidate: &PlaceCandidate) -> WgslExpr {
        let allocation_index = candidate.target.allocation_index;
        candidate.expression.select_element(&candidate.offset.divide_offset(
            4 * self.get_vector_width(allocation_index) / self.get_allocation(allocation_index).unit_bytes,
        ))
    }

    /// Returns the word of a packed allocation that contains `candidate`.
    pub(super) fn select_word(&self, candidate: &PlaceCandidate) -> WgslExpr {
        let (allocation_index, element) = (candidate.target.allocation_index, self.select_storage_element(candidate));
        match self.get_vector_width(allocation_index) {
            1 => element,
            vector_width => element.select_element(
                &candidate
                    .offset
                    .divide_offset(4 / self.get_allocation(allocation_index).unit_bytes)
                    .compute_offset_remainder(vector_width),
            ),
        }
    }

    fn offset_candidate(&self, candidate: &PlaceCandidate, byte_offset: u32) -> PlaceCandidate {
        let unit_count = byte_offset / self.get_allocation(candidate.target.allocation_index).unit_bytes;
        PlaceCandidate {
            offset: candidate.offset.add_offset(&WgslExpr::from_i32(unit_count as i32)),
            ..candidate.clone()
        }
    }

    /// Returns the bit offset of `candidate` within its word.
    fn get_bit_offset(&self, candidate: &PlaceCandidate) -> WgslExpr {
        let unit_bytes = self.get_allocation(candidate.target.allocation_index).unit_bytes;
        WgslExpr::build_call(
            "u32",
            [candidate.offset.compute_offset_remainder(4 / unit_bytes).multiply_offset(8 * unit_bytes)],
        )
    }

    /// Validates an access of type `ty` and returns `candidate`. If the access evaluates the offset more than once, the
    /// returned offset is safe to duplicate.
    fn prepare_packed_access(&mut self, candidate: &PlaceCandidate, ty: &CType) -> CompileResult<PlaceCandidate> {
        self.consume_fuel(ty.get_byte_size() as usize / 4)?;
        if ty.has_pointer() {
            return Err(LoweringError::PointerInPackedMemory.with_span(self.frame.span));
        }
        let alignment_units =
            (ty.get_byte_size().min(16) / self.get_allocation(candidate.target.allocation_index).unit_bytes) as i32;
        if ty.as_vector().is_some_and(|(_, length)| length != 3)
            && candidate.offset.int_literal.is_some_and(|offset| offset % alignment_units.max(1) != 0)
        {
            return Err(LoweringError::MisalignedVector { ty: ty.clone() }.with_span(self.frame.span));
        }
        let allocation = self.get_allocation(candidate.target.allocation_index);
        let mut offset = candidate.offset.clone();
        if !matches!(allocation.ty, CType::Array(_, 0)) {
            let offset_count =
                allocation.ty.get_byte_size().saturating_sub(ty.get_byte_size()) / allocation.unit_bytes + 1;
            self.record_index_bounds(&offset, offset_count);
            offset = self.legalize_index(&offset, offset_count);
        }
        let is_offset_used_once = ty.as_scalar().is_some_and(|scalar| scalar.get_byte_size() == 4)
            && self.get_vector_width(candidate.target.allocation_index) == 1;
        Ok(PlaceCandidate {
            offset: if is_offset_used_once { offset } else { self.bind_costly_expression(offset) },
            ..candidate.clone()
        })
    }

    fn load_word(&mut self, candidate: &PlaceCandidate, scalar: CScalar) -> WgslExpr {
        let allocation_index = candidate.target.allocation_index;

        let word = if self.get_usage(allocation_index).is_atomic {
            build_atomic_load(&self.select_word(candidate))
        } else {
            self.select_word(candidate)
        };
        self.build_bitcast(word, self.get_storage_scalar(allocation_index), scalar, 1)
    }

    fn store_word(&mut self, candidate: &PlaceCandidate, scalar: CScalar, expression: WgslExpr) {
        let allocation_index = candidate.target.allocation_index;

        let (word, expression) = (
            self.select_word(candidate),
            self.build_bitcast(expression, scalar, self.get_storage_scalar(allocation_index), 1),
        );
        self.emit_statement(if self.get_usage(allocation_index).is_atomic {
            format!("atomicStore(&{word}, {expression})")
        } else {
            format!("{word} = {expression}")
        });
    }

    /// Extracts a `char` or `short` from `word` at `bit_offset`.
    fn extract_bits(&mut self, word: WgslExpr, bit_offset: WgslExpr, scalar: CScalar) -> CompileResult<WgslExpr> {
        let bits =
            WgslExpr::build_call("extractBits", [word, bit_offset, WgslExpr::from_u32(8 * scalar.get_byte_size())]);
        if get_storage_type(scalar) == CScalar::U32 {
            Ok(bits)
        } else {
            self.convert_scalar(bits, CScalar::U32, scalar)
        }
    }

    fn insert_bits(
        &mut self,
        word: WgslExpr,
        expression: WgslExpr,
        bit_offset: WgslExpr,
        scalar: CScalar,
    ) -> CompileResult<WgslExpr> {
        let bits = self.convert_scalar(expression, get_storage_type(scalar), CScalar::U32)?;
        Ok(WgslExpr::build_call("insertBits", [word, bits, bit_offset, WgslExpr::from_u32(8 * scalar.get_byte_size())]))
    }

    pub(super) fn load_packed_value(&mut self, candidate: &PlaceCandidate, ty: &CType) -> CompileResult<WgslExpr> {
        let (candidate, allocation_index) =
            (&self.prepare_packed_access(candidate, ty)?, candidate.target.allocation_index);
        if let Some((scalar, vector_width)) = self.as_storage_vector(allocation_index, ty) {
            return Ok(self.build_bitcast(
                self.select_storage_element(candidate),
                self.get_storage_scalar(allocation_index),
                scalar,
                vector_width,
            ));
        }
        let mut members = Vec::new();
        match (ty.as_scalar(), ty.as_vector()) {
            (Some(scalar), _) if scalar.get_byte_size() < 4 => {
                let is_recorded = self.begin_narrow_access(allocation_index);
                let word = self.load_word(candidate, CScalar::U32);
                let mut value = self.extract_bits(word, self.get_bit_offset(candidate), scalar)?;
                if is_recorded {
                    value = self.snapshot_value(value);
                    self.end_narrow_access(&helpers::END_NARROW_LOAD, candidate, scalar, value.clone())?;
                }
                return Ok(value);
            }
            (Some(scalar), _) if get_storage_type(scalar).get_byte_size() == 4 => {
                return Ok(self.load_word(candidate, get_storage_type(scalar)));
            }
            (Some(scalar), _) => {
                let words = [0, 4]
                    .map(|byte_offset| self.load_word(&self.offset_candidate(candidate, byte_offset), CScalar::U32));
                return Ok(self.join_words(words, scalar));
            }
            (_, Some((scalar, _))) if ty.get_byte_size() == 4 => {
                let word = self.load_word(candidate, CScalar::U32);
                let word = self.snapshot_value(word);
                for (_, offset) in ty.list_subobjects() {
                    members.push(self.extract_bits(word.clone(), WgslExpr::from_u32(8 * offset), scalar)?);
                }
            }
            _ => {
                for (member_type, offset) in ty.list_subobjects() {
                    members.push(self.load_packed_value(&self.offset_candidate(candidate, offset), member_type)?);
                }
            }
        }
        Ok(WgslExpr::build_call(&self.get_type_name(ty), members))
    }

    pub(super) fn store_packed_value(
        &mut self,
        candidate: &PlaceCandidate,
        ty: &CType,
        expression: WgslExpr,
    ) -> CompileResult<()> {
        let (candidate, allocation_index) =
            (&self.prepare_packed_access(candidate, ty)?, candidate.target.allocation_index);
        if let Some((scalar, vector_width)) = self.as_storage_vector(allocation_index, ty) {
            let expression =
                self.build_bitcast(expression, scalar, self.get_storage_scalar(allocation_index), vector_width);
            self.emit_statement(format!("{} = {expression}", self.select_storage_element(candidate)));
            return Ok(());
        }
        match (ty.as_scalar(), ty.as_vector()) {
            (Some(scalar), _) if scalar.get_byte_size() < 4 => {
                self.store_narrow_value(candidate, scalar, expression)?
            }
            (Some(scalar), _) if scalar.get_byte_size() == 4 => self.store_word(candidate, scalar, expression),
            (Some(scalar), _) => {
                for (byte_offset, word) in [0, 4].into_iter().zip(self.split_words(expression, scalar)) {
                    self.store_word(&self.offset_candidate(candidate, byte_offset), CScalar::U32, word);
                }
            }
            (_, Some((scalar, _))) if ty.get_byte_size() == 4 => {
                let (expression, mut word) = (self.bind_costly_expression(expression), WgslExpr::from_u32(0));
                for (member_index, (_, offset)) in ty.list_subobjects().into_iter().enumerate() {
                    word = self.insert_bits(
                        word,
                        expression.select_member(&get_member_name(ty, member_index)),
                        WgslExpr::from_u32(8 * offset),
                        scalar,
                    )?;
                }
                self.store_word(candidate, CScalar::U32, word);
            }
            _ => {
                let expression = self.snapshot_value(expression);
                for (member_index, (member_type, offset)) in ty.list_subobjects().into_iter().enumerate() {
                    let member_value = if ty.is_array() {
                        expression.select_element(&WgslExpr::from_i32(member_index as i32))
                    } else {
                        expression.select_member(&get_member_name(ty, member_index))
                    };
                    self.store_packed_value(&self.offset_candidate(candidate, offset), member_type, member_value)?;
                }
            }
        }
        Ok(())
    }

    /// Splits a 64-bit value into its low and high words.
    pub(super) fn split_words(&mut self, expression: WgslExpr, scalar: CScalar) -> [WgslExpr; 2] {
        let bits = self.build_bitcast(expression, scalar, CScalar::U64, 1);
        let bits = self.snapshot_value(bits);
        if self.is_word_pair(CScalar::U64) {
            return ["x", "y"].map(|component| bits.select_member(component));
        }
        [bits.clone(), bits.apply_binary_operator(BinaryOperator::ShiftRight, &WgslExpr::from_u32(32))]
            .map(|word| WgslExpr::build_call("u32", [word]))
    }

    /// Stores a `char` or `short`. Uses atomics in shared allocations, where other threads may store to the same word.
    fn store_narrow_value(
        &mut self,
        candidate: &PlaceCandidate,
        scalar: CScalar,
        expression: WgslExpr,
    ) -> CompileResult<()> {
        let (allocation_index, bit_offset) = (candidate.target.allocation_index, self.get_bit_offset(candidate));
        let old_word = self.load_word(candidate, CScalar::U32);
        if !self.get_allocation(allocation_index).is_shared_memory() {
            let word = self.insert_bits(old_word, expression, bit_offset, scalar)?;
            self.store_word(candidate, CScalar::U32, word);
            return Ok(());
        }

        let expression = self.snapshot_value(expression);
        // Bits that remain set are never cleared, so concurrent stores of the same value do not interfere.
        let [and_mask, or_mask] = [u32::MAX, 0].map(|background_bits| {
            self.insert_bits(WgslExpr::from_u32(background_bits), expression.clone(), bit_offset.clone(), scalar)
        });
        let word = self.select_word(candidate);
        let is_recorded = self.begin_narrow_access(allocation_index);
        self.emit_statement(format!("atomicAnd(&{word}, {})", and_mask?));
        self.emit_statement(format!("atomicOr(&{word}, {})", or_mask?));
        if is_recorded {
            self.end_narrow_access(&helpers::END_NARROW_STORE, candidate, scalar, expression)?;
        }
        Ok(())
    }

    /// Emits a `BEGIN_NARROW_ACCESS` call if the inspector records accesses of `allocation_index`. Returns whether it
    /// did, in which case the caller must call `end_narrow_access`.
    fn begin_narrow_access(&mut self, allocation_index: usize) -> bool {
        let is_recorded = self.options.is_inspected && self.get_allocation(allocation_index).is_shared_memory();
        if is_recorded {
            let call = self.build_helper_call(&helpers::BEGIN_NARROW_ACCESS, CScalar::U32, []);
            self.emit_statement(call);
        }
        is_recorded
    }

    fn end_narrow_access(
        &mut self,
        helper: &HelperFunction,
        candidate: &PlaceCandidate,
        scalar: CScalar,
        value: WgslExpr,
    ) -> CompileResult<()> {
        let allocation = self.get_allocation(candidate.target.allocation_index);
        let length = if matches!(allocation.ty, CType::Array(_, 0)) {
            0
        } else {
            allocation.ty.get_byte_size() / scalar.get_byte_size()
        };
        let index = candidate.offset.divide_offset(scalar.get_byte_size() / allocation.unit_bytes);
        let arguments = [
            index,
            WgslExpr::from_u32(length),
            WgslExpr::from_u32(scalar.get_byte_size()),
            self.convert_scalar(value, scalar, CScalar::I32)?,
        ];
        let call = self.build_helper_call(helper, CScalar::U32, arguments);
        self.emit_statement(call);
        Ok(())
    }
}
