//! A row of the table, the macro that writes one, and how it is called.

use std::pin::Pin;

use super::{Argument, Kind, Value};
use crate::array::Array;
use crate::device::{Interrupt, block_on};
use crate::error::{Result, ensure, error};
use crate::layout::Tuple;

/// One function, as every binding sees it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Function {
    /// Such as `linalg`, or empty at the top level.
    pub namespace: &'static str,
    /// NumPy's name.
    pub name: &'static str,
    /// Its description. Each line starts with a space.
    pub doc: &'static str,
    /// Its parameters, with Python's `/` and `*` among them.
    pub signature: &'static [Parameter],
    /// What its results are.
    pub returns: Returns,
    /// See [`method`](Self::method).
    pub is_method: bool,
    /// See [`small`](Self::small).
    pub is_small: bool,
    /// See [`checked`](Self::checked).
    pub is_checked: bool,
    /// See [`or_one`](Self::or_one).
    pub may_give_one: bool,
    /// See [`also`](Self::also).
    pub aliases: &'static [&'static str],
    /// See [`rust`](Self::rust).
    pub rust_spelling: Option<&'static str>,
    positional: Option<&'static [&'static str]>,
    cost: Cost,
    body: Body,
}

/// One parameter of a [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// NumPy's name.
    pub name: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// Whether it also takes `None`.
    pub is_nullable: bool,
    /// Its default, as the row spells it.
    pub default: Option<&'static str>,
}

/// What a function gives. Only Python has scalars, so the other languages take the first five alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// An array, even at rank 0.
    Array,
    /// A new array, which at rank 0 is a scalar.
    Computed,
    /// An array, which at rank 0 is a scalar if the first argument was.
    View,
    /// Random numbers, which are one of Python's own where `size` is `None`.
    Drawn,
    /// One bool, which Python reads.
    Truth,
    /// Nothing: it writes to an argument.
    Nothing,
    /// A tuple of arrays.
    Arrays,
    /// A tuple of what `Computed` describes.
    Tuple,
    /// A list of arrays.
    List,
    /// A `Tuple` whose type and items have these names.
    Named(&'static str, &'static [&'static str]),
}

/// How a function's work grows with its largest operand. Python lets Ctrl-C stop a call that may last.
#[derive(Clone, Copy, Debug)]
pub enum Cost {
    /// It makes a view, or is deferred.
    Nothing,
    /// A few passes over the elements.
    Pass,
    /// Many passes, as in a sort or an FFT.
    Sort,
    /// As a product or a factorisation of square matrices.
    Product,
}

type Pending = Pin<Box<dyn Future<Output = Result<Vec<Array>>>>>;

#[derive(Clone, Copy)]
pub(super) enum Body {
    Queues(fn(Call) -> Result<Vec<Array>>),
    Waits(fn(Call) -> Pending),
}

impl Function {
    pub(super) const fn new(namespace: &'static str, name: &'static str, body: Body) -> Self {
        Self {
            namespace,
            name,
            doc: "",
            signature: &[],
            returns: Returns::Array,
            is_method: false,
            is_small: false,
            is_checked: false,
            may_give_one: false,
            aliases: &[],
            rust_spelling: None,
            positional: None,
            cost: Cost::Nothing,
            body,
        }
    }

    pub(super) const fn described(self, doc: &'static str, signature: &'static [Parameter], returns: Returns) -> Self {
        Self { doc, signature, returns, ..self }
    }

    /// It is also a method of arrays.
    pub const fn method(self) -> Self {
        Self { is_method: true, ..self }
    }

    /// It is also in the npm package's small entry.
    pub const fn small(self) -> Self {
        Self { is_small: true, ..self }
    }

    /// Python waits for a fault that the device may find, and so raises it at the call, as NumPy does.
    /// The other languages report it when a result is read.
    pub const fn checked(self) -> Self {
        Self { is_checked: true, ..self }
    }

    /// Where the body gives only one array, the caller gets that and not a tuple.
    pub const fn or_one(self) -> Self {
        Self { may_give_one: true, ..self }
    }

    /// Its other full names in Python and JavaScript, such as `amax` or `linalg.matmul`.
    pub const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// How Rust spells it, where no public function has its name.
    pub const fn rust(self, spelling: &'static str) -> Self {
        Self { rust_spelling: Some(spelling), ..self }
    }

    /// The optional parameters that JavaScript takes by place, before its object of options. By default that is the
    /// first one, if Python takes it by place too.
    pub const fn positional(self, names: &'static [&'static str]) -> Self {
        Self { positional: Some(names), ..self }
    }

    /// How long it may last.
    pub const fn cost(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    /// Such as `linalg.norm`.
    pub fn full_name(&self) -> String {
        if self.namespace.is_empty() { self.name.into() } else { format!("{}.{}", self.namespace, self.name) }
    }

    /// Its parameters, in the order of a call's arguments.
    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + Clone + use<> {
        self.signature.iter().filter(|parameter| parameter.kind != Kind::Marker)
    }

    /// The names of the parameters that C and JavaScript must be given. They have no default device, so that comes first.
    pub fn required(&self) -> Vec<&'static str> {
        let device = self.parameters().filter(|it| it.kind == Kind::Device && self.creates());
        device.chain(self.parameters().filter(|it| it.default.is_none())).map(|it| it.name).collect()
    }

    /// The names of the parameters that JavaScript takes by place: those that are [`required`](Self::required), and
    /// then those that [`positional`](Self::positional) describes.
    pub fn by_place(&self) -> Vec<&'static str> {
        let mut names = self.required();
        let next = self.signature.iter().find(|it| it.default.is_some() || it.name == "*" || it.kind == Kind::Variadic);
        let next = next.filter(|it| it.default.is_some() && !matches!(it.kind, Kind::Out { .. } | Kind::Device));
        names.extend_from_slice(self.positional.unwrap_or(next.map(|it| it.name).as_slice()));
        names
    }

    /// Whether it makes an array from none, and so needs a device.
    pub fn creates(&self) -> bool {
        let has = |kind| self.parameters().any(|parameter| parameter.kind == kind);
        has(Kind::Device) && !has(Kind::Array)
    }

    /// Whether it gives a list of arrays, and not one or none.
    pub fn gives_several(&self) -> bool {
        matches!(self.returns, Returns::Arrays | Returns::Tuple | Returns::List | Returns::Named(..))
    }

    /// Whether it waits for the device.
    pub fn waits(&self) -> bool {
        matches!(self.body, Body::Waits(_))
    }

    /// Roughly how many elements' worth of sorting it does for an operand of this size.
    pub fn effort(&self, size: usize) -> usize {
        // An element of a pass, or a term of a product, takes about a sixteenth of that.
        match self.cost {
            Cost::Nothing => 0,
            Cost::Pass => size / 16,
            Cost::Sort => size,
            Cost::Product => size.saturating_mul(size.isqrt()) / 16,
        }
    }

    /// Calls it with a value for each parameter. With an `out`, the result is that array.
    pub fn call(&'static self, arguments: Vec<Value>) -> Result<Vec<Array>> {
        block_on(self.call_async(arguments))
    }

    /// [`call`](Self::call), without blocking. Unless it [`waits`](Self::waits), it is ready when first polled.
    pub async fn call_async(&'static self, arguments: Vec<Value>) -> Result<Vec<Array>> {
        let out = self.parameters().zip(&arguments).find_map(|given| match given {
            (&Parameter { kind: Kind::Out { casts_freely }, .. }, Value::Array(out)) => {
                Some((out.clone(), casts_freely))
            }
            _ => None,
        });
        let call = Call { function: self.name, arguments: arguments.into_iter() };
        let mut results = match self.body {
            Body::Queues(body) => body(call),
            Body::Waits(body) => body(call).await,
        }?;
        if let (Some((out, casts_freely)), [result]) = (out, &mut results[..]) {
            store(result, &out, casts_freely).map_err(|error| error.during(self.name))?;
            *result = out;
        }
        Ok(results)
    }
}

fn store(result: &Array, out: &Array, casts_freely: bool) -> Result<()> {
    let (from, to) = (result.dtype(), out.dtype());
    ensure!(
        out.shape() == result.shape(),
        Shape,
        "out has shape {}, not {}",
        Tuple(out.shape()),
        Tuple(result.shape())
    );
    ensure!(casts_freely || from.kind() <= to.kind(), DType, "cannot store a {from} result in a {to} array");
    // A signal of its own, which nothing raises, so that `out` is never left partly written.
    Interrupt::default().watch(|| out.assign(result))
}

/// The arguments that a row's body has yet to take.
pub(super) struct Call {
    function: &'static str,
    arguments: std::vec::IntoIter<Value>,
}

impl Call {
    pub fn take<T: Argument>(&mut self, name: &str, default: Option<fn() -> Value>) -> Result<T> {
        // NumPy's own defaults for these are often `None`.
        let none_is_default = !T::IS_NULLABLE && matches!(T::KIND, Kind::Bool | Kind::DType | Kind::Word(_));
        let value = self.next(default, none_is_default);
        value.and_then(T::from_value).map_err(|error| error.during(unraw(name)).during(self.function))
    }

    fn next(&mut self, default: Option<fn() -> Value>, none_is_default: bool) -> Result<Value> {
        match (self.arguments.next().unwrap_or_default(), default) {
            (Value::Missing, None) => Err(error!(Type, "it must be given")),
            (Value::Missing, Some(default)) => Ok(default()),
            (Value::None, Some(default)) if none_is_default => Ok(default()),
            (value, _) => Ok(value),
        }
    }
}

/// A name such as `r#where` without its prefix.
pub(super) const fn unraw(name: &str) -> &str {
    if let [b'r', b'#', ..] = name.as_bytes() { name.split_at(2).1 } else { name }
}

/// What a row's body may give.
pub(super) trait Results {
    fn into_arrays(self) -> Vec<Array>;
}

macro_rules! results {
    ($($type:ty => |$results:pat_param| $arrays:expr;)*) => {$(
        impl Results for $type {
            fn into_arrays(self) -> Vec<Array> {
                let $results = self;
                $arrays
            }
        }
    )*};
}

results! {
    () => |()| Vec::new();
    Array => |array| vec![array];
    Vec<Array> => |arrays| arrays;
    (Array, Array) => |(a, b)| vec![a, b];
    (Array, Array, Array) => |(a, b, c)| vec![a, b, c];
    (Array, Array, Array, Array) => |(a, b, c, d)| vec![a, b, c, d];
}

/// Defines a family's `ROWS`. The [module above](super) gives the syntax.
macro_rules! functions {
    (
        in $namespace:literal;
        $(
            $(#[doc = $doc:literal])+
            $($words:ident)+ ($($parameter:tt $(: $type:ty $(= $default:expr)?)?),* $(,)?)
                -> $returns:ident $({ $($field:ident),+ })? $([$($flag:ident $(($setting:expr))?),+])? => $body:expr;
        )*
    ) => {
        #[allow(non_snake_case, unused_variables, reason = "parameters are NumPy's, and some change nothing here")]
        pub(super) const ROWS: &[Function] = &[$({
            #[allow(unused_imports)]
            use Cost::*;
            functions!(@row $namespace, $($words)+, |call| {
                $($(
                    let $parameter: $type = call.take(
                        stringify!($parameter),
                        functions!(@some $(|| Value::from($default))?),
                    )?;
                )?)*
                let results: Result<_> = $body;
                results.map(Results::into_arrays)
            })
            .described(
                concat!($($doc, "\n"),+),
                &[$(functions!(@parameter $parameter $(, $type $(, $default)?)?)),*],
                functions!(@returns $returns $($($field)+)?),
            )
            $($(.$flag($($setting)?))+)?
        }),*];
    };
    (@row $namespace:literal, fn $name:ident, |$call:ident| $body:block) => {
        Function::new($namespace, stringify!($name), Body::Queues(|mut $call| $body))
    };
    (@row $namespace:literal, async fn $name:ident, |$call:ident| $body:block) => {
        Function::new($namespace, stringify!($name), Body::Waits(|mut $call| Box::pin(async move { $body })))
    };
    (@parameter $marker:tt) => {
        Parameter { name: stringify!($marker), kind: Kind::Marker, is_nullable: false, default: None }
    };
    (@parameter $name:tt, $type:ty $(, $default:expr)?) => {
        Parameter {
            name: function::unraw(stringify!($name)),
            kind: <$type as Argument>::KIND,
            is_nullable: <$type as Argument>::IS_NULLABLE,
            default: functions!(@some $(stringify!($default))?),
        }
    };
    (@returns $returns:ident) => { Returns::$returns };
    (@returns $name:ident $($field:ident)+) => { Returns::Named(stringify!($name), &[$(stringify!($field)),+]) };
    (@some) => { None };
    (@some $value:expr) => { Some($value) };
}

pub(super) use functions;
