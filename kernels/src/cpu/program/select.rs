//! Chooses the loops for a program. Each loop stores its result, so fusing statements saves time.

use crate::op::Op;
use crate::program::{Mixing, Program, Register, Statement};

/// One loop over a stretch.
#[derive(Debug, Clone, Copy)]
pub(super) enum Loop {
    Apply(Op, [Register; 3]),
    Copy(Register),
    /// `a b + c`, `a b - c` and `c - a b`.
    MulAdd([Register; 3]),
    MulSub([Register; 3]),
    SubMul([Register; 3]),
    /// `a b + c d` and `a b - c d`.
    Dot([Register; 4]),
    Cross([Register; 4]),
    /// `a b ± c d ± e`, with whether each of the last two is subtracted.
    ThreeTerms([Register; 5], [bool; 2]),
    AddGaussians(Register),
    Exponential(Exponential),
    Mixing(Mixing),
    Noise([Register; 4]),
    /// Add `a`, `a b` or `a b + c d` into the sum with this index. They have no result.
    Sum(Register, usize),
    SumProduct([Register; 2], usize),
    SumDot([Register; 4], usize),
}

/// `factor · gain · exp(rate (x + g |factor|²))`. With `g` and `sum`, it is a whole contact step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Exponential {
    pub factor: [Register; 2],
    pub gain: Register,
    pub x: Register,
    pub rate: [Register; 2],
    pub g: Option<Register>,
    /// The sum that takes the result's density.
    pub sum: Option<usize>,
}

impl Loop {
    pub fn operands(self) -> Vec<Register> {
        match self {
            Loop::Apply(op, operands) => operands[..op.arity()].to_vec(),
            Loop::Copy(a) | Loop::AddGaussians(a) | Loop::Sum(a, _) => vec![a],
            Loop::MulAdd(three) | Loop::MulSub(three) | Loop::SubMul(three) => three.to_vec(),
            Loop::Dot(four) | Loop::Cross(four) | Loop::SumDot(four, _) | Loop::Noise(four) => {
                four.to_vec()
            }
            Loop::ThreeTerms(five, _) => five.to_vec(),
            Loop::SumProduct(two, _) => two.to_vec(),
            Loop::Mixing(mixing) => mixing.inputs.to_vec(),
            Loop::Exponential(Exponential { factor, gain, x, rate, g, .. }) => {
                factor.into_iter().chain([gain, x]).chain(rate).chain(g).collect()
            }
        }
    }

    /// The registers that it writes, given the one that it stands for.
    pub fn results(self, own: Register) -> Vec<Register> {
        match self {
            Loop::Sum(..) | Loop::SumProduct(..) | Loop::SumDot(..) => Vec::new(),
            Loop::Exponential(_) | Loop::Noise(_) => vec![own, own + 1],
            Loop::Mixing(mixing) => mixing.outputs.to_vec(),
            _ => vec![own],
        }
    }
}

/// The loops in order, each with the register that it writes.
pub(super) fn select(program: &Program) -> Vec<(Register, Loop)> {
    let code = &program.code[..];
    let stored = program.stores.iter().flat_map(|(_, parts)| *parts);
    let mut uses = vec![0; code.len()];
    let read = code.iter().flat_map(|statement| statement.operands());
    read.chain(stored.clone()).chain(program.sums.clone()).for_each(|register| uses[register] += 1);
    // No other loop may take in part of a mixing's result.
    let mixed = program.mixings.iter().flat_map(|one| one.inputs.into_iter().chain(one.outputs));
    mixed.for_each(|register| uses[register] += 2);
    let selector = Selector { code, uses };

    let (mut needed, mut fused_sums) = (vec![false; code.len()], vec![None; code.len()]);
    let mut sums = Vec::new();
    let is_exponential = |re: Register, im: Register| {
        matches!(code[re], Statement::Exponential { .. }) && code[im] == Statement::Imaginary(re)
    };
    stored.for_each(|register| needed[register] = true);
    for (index, &register) in program.sums.iter().enumerate() {
        match selector.density_of(register) {
            Some([re, im]) if is_exponential(re, im) && fused_sums[re].is_none() => {
                (fused_sums[re], needed[re]) = (Some(index), true);
            }
            _ if code[register] == Statement::Constant(0.0) => {}
            _ => sums.push((register, index)),
        }
    }
    let mut loops = Vec::new();
    for register in (0..code.len()).rev() {
        let own_sums = sums.iter().filter(|(summed, _)| *summed == register);
        let mut chosen: Vec<_> =
            own_sums.map(|&(_, index)| selector.sum_of(register, index)).collect();
        chosen.iter().flat_map(|one| one.operands()).for_each(|operand| needed[operand] = true);
        if let Statement::Imaginary(exponential) = code[register] {
            needed[exponential] |= needed[register];
        }
        let own = match program.mixings.iter().find(|one| one.outputs.contains(&register)) {
            Some(&mixing) => (mixing.outputs[0] == register).then_some(Loop::Mixing(mixing)),
            None if needed[register] => selector.loop_for(register, fused_sums[register]),
            None => None,
        };
        own.iter().flat_map(|one| one.operands()).for_each(|operand| needed[operand] = true);
        chosen.extend(own);
        loops.extend(chosen.into_iter().map(|one| (register, one)));
    }
    loops.reverse();
    loops
}

struct Selector<'a> {
    code: &'a [Statement],
    uses: Vec<usize>,
}

impl Selector<'_> {
    fn operands_of(&self, wanted: Op, register: Register) -> Option<[Register; 2]> {
        match self.code[register] {
            Statement::Apply(op, [a, b, _]) if op == wanted => Some([a, b]),
            _ => None,
        }
    }

    /// The factors of a product that is read so seldom that a loop of its own would cost more.
    fn product(&self, register: Register) -> Option<[Register; 2]> {
        self.operands_of(Op::Mul, register).filter(|_| self.uses[register] <= 2)
    }

    /// `[re, im]`, if the register is `re² + im²`.
    fn density_of(&self, register: Register) -> Option<[Register; 2]> {
        let root = |square| self.operands_of(Op::Mul, square).filter(|[a, b]| a == b);
        let [first, second] = self.operands_of(Op::Add, register)?;
        Some([root(first)?[0], root(second)?[0]])
    }

    /// `(base, g)`, if `x` is `base + g |factor|²`.
    fn self_interaction(&self, x: Register, factor: [Register; 2]) -> Option<(Register, Register)> {
        let [base, product] = self.operands_of(Op::Add, x).filter(|_| self.uses[x] == 1)?;
        let [g, density] = self.product(product)?;
        let is_uniform = matches!(self.code[g], Statement::Uniform(_));
        (is_uniform && self.density_of(density)? == factor).then_some((base, g))
    }

    /// The loop for `pair ± last`, if `pair` is two products that nothing else reads.
    fn three_terms(&self, op: Op, pair: Register, last: Register) -> Option<Loop> {
        let Statement::Apply(inner @ (Op::Add | Op::Sub), [first, second, _]) = self.code[pair]
        else {
            return None;
        };
        let ([a, b], [c, d]) = (self.product(first)?, self.product(second)?);
        let signs = [inner == Op::Sub, op == Op::Sub];
        (self.uses[pair] == 1).then_some(Loop::ThreeTerms([a, b, c, d, last], signs))
    }

    fn sum_of(&self, register: Register, index: usize) -> Loop {
        match self.loop_for(register, None).filter(|_| self.uses[register] == 1) {
            Some(Loop::Apply(Op::Mul, [a, b, _])) => Loop::SumProduct([a, b], index),
            Some(Loop::Dot(four)) => Loop::SumDot(four, index),
            _ => Loop::Sum(register, index),
        }
    }

    fn loop_for(&self, register: Register, sum: Option<usize>) -> Option<Loop> {
        Some(match self.code[register] {
            Statement::Apply(op @ (Op::Add | Op::Sub), operands @ [first, second, _]) => {
                match (op, self.product(first), self.product(second)) {
                    (Op::Add, Some([a, b]), Some([c, d])) => Loop::Dot([a, b, c, d]),
                    (_, Some([a, b]), Some([c, d])) => Loop::Cross([a, b, c, d]),
                    (Op::Add, Some([a, b]), None) => Loop::MulAdd([a, b, second]),
                    (_, Some([a, b]), None) => Loop::MulSub([a, b, second]),
                    (Op::Add, None, Some([a, b])) => Loop::MulAdd([a, b, first]),
                    (_, None, Some([a, b])) => Loop::SubMul([a, b, first]),
                    (_, None, None) => (self.three_terms(op, first, second))
                        .or_else(|| self.three_terms(op, second, first).filter(|_| op == Op::Add))
                        .unwrap_or(Loop::Apply(op, operands)),
                }
            }
            Statement::Apply(op, operands) => Loop::Apply(op, operands),
            Statement::Noise(operands) => Loop::Noise(operands),
            Statement::AddGaussians(base) => Loop::AddGaussians(base),
            Statement::Exponential { factor, gain, x, rate } => {
                let (x, g) =
                    self.self_interaction(x, factor).map_or((x, None), |(x, g)| (x, Some(g)));
                Loop::Exponential(Exponential { factor, gain, x, rate, g, sum })
            }
            _ => return None,
        })
    }
}
