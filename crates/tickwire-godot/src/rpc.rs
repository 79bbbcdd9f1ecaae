//! Calls of a script's `@rpc` functions on another end.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use godot::prelude::*;
use tickwire_engine::{Channel, Destination, Entity, PlayerId, Recipients, Role, TypeSpec};

use crate::game::Game;
use crate::named;
use crate::record::{Precision, Record};

const MAX_ARGUMENT_BYTES: usize = 16 * 1024;
const TIMEOUT: Duration = Duration::from_secs(10);

/// Godot's `RPC_MODE_ANY_PEER` and `TRANSFER_MODE_RELIABLE`.
const ANY_PEER: i64 = 1;
const RELIABLE: i64 = 2;

pub(crate) struct Rpcs {
    call: Record,
    result: Record,
    pub(crate) sender: Cell<Option<PlayerId>>,
    /// The objects whose signals a script may be awaiting, by call.
    awaited: RefCell<BTreeMap<u64, Gd<RefCounted>>>,
}

impl Rpcs {
    pub(crate) fn add(types: &mut Vec<TypeSpec>) -> Result<Self, String> {
        let precision = Precision { max_bytes: MAX_ARGUMENT_BYTES, ..Precision::of_step(0.0) };
        let call: VarDictionary = vdict! { "entity" => 0, "node" => "", "function" => "", "arguments" => &VarArray::new() };
        let result: VarDictionary = vdict! { "result" => &VarArray::new() };
        Ok(Self {
            call: Record::add(types, ("GodotRpc", Role::Message), &call, precision)?,
            result: Record::add(types, ("GodotRpcResult", Role::Message), &result, precision)?,
            sender: None.into(),
            awaited: RefCell::default(),
        })
    }

    pub(crate) fn finish(&self, call: u64, outcome: Result<&[u8], String>) -> Result<(), String> {
        let result = outcome.as_ref().ok().and_then(|bytes| {
            self.result.decode(bytes)?.get("result")?.try_to::<VarArray>().ok()?.front()
        });
        let awaited = self.awaited.borrow_mut().remove(&call);
        awaited.map(|mut it| it.emit_signal("done", &[result.unwrap_or_default()]));
        outcome.map(drop).map_err(|why| format!("an RPC got no answer: {why}"))
    }
}

/// A function of a node, with its `@rpc` annotation.
struct Function {
    node: Gd<Node>,
    name: StringName,
    arguments: VarArray,
    config: VarDictionary,
}

impl Function {
    fn new(node: Gd<Node>, name: StringName, arguments: VarArray) -> Result<Self, String> {
        let scripts = std::iter::successors(node.get_script(), |script| script.get_base_script());
        let mut configs =
            scripts.filter_map(|it| it.get_rpc_config().try_to::<VarDictionary>().ok());
        let config = configs.find_map(|it| it.get(&name)?.try_to().ok());
        let config = config
            .ok_or_else(|| format!("`{name}` of {} is not an `@rpc` function", named(&node)))?;
        Ok(Self { node, name, arguments, config })
    }

    fn of(callable: &Callable) -> Result<Self, String> {
        let node =
            callable.is_valid().then(|| callable.object()?.try_cast::<Node>().ok()).flatten();
        let (node, name) = node
            .zip(callable.method_name())
            .ok_or("an RPC needs a function of a node that has not been freed")?;
        Self::new(node, name, callable.to_variant().call("get_bound_arguments", &[]).to())
    }

    fn check_any_peer(&self) -> Result<(), String> {
        match self.config.get_or_nil("rpc_mode") == ANY_PEER.to_variant() {
            true => Ok(()),
            false => Err(format!(
                "a player cannot call `{}` of {}, which lacks \"any_peer\"",
                self.name,
                named(&self.node)
            )),
        }
    }

    fn is_local(&self) -> bool {
        self.config.get_or_nil("call_local").booleanize()
    }
}

impl Game {
    fn run(&self, mut function: Function, sender: Option<PlayerId>) -> Variant {
        let outer = self.rpcs.sender.replace(sender);
        let result = function.node.callv(&function.name, &function.arguments);
        self.rpcs.sender.set(outer);
        result
    }

    /// The entity that the function's node belongs to, and the message.
    fn address(&self, function: &Function) -> Result<(Option<Entity>, Vec<u8>), String> {
        let (entity, node) = (self.settle(&function.node), &function.node);
        let root = self.root_of(entity).filter(|root| root == node || root.is_ancestor_of(node));
        let root =
            root.ok_or_else(|| format!("{} is not under the session's parent", named(node)))?;
        let values: VarDictionary = vdict! {
            "entity" => entity.map_or(0, Entity::to_bits) as i64,
            "node" => root.get_path_to(node).to_string(),
            "function" => &function.name,
            "arguments" => &function.arguments,
        };
        Ok((entity, self.rpcs.call.encode(&values)?))
    }

    pub(crate) fn rpc_server(&self, callable: &Callable) -> Result<Signal, String> {
        let (function, own) = (Function::of(callable)?, self.info.borrow().player);
        function.check_any_peer()?;
        let (types, bytes) =
            ((self.rpcs.call.index, self.rpcs.result.index), self.address(&function)?.1);
        let call = self.session(|session| session.call((None, TIMEOUT), types, &bytes))?;
        let mut awaited = RefCounted::new_gd();
        awaited.add_user_signal("done");
        self.rpcs.awaited.borrow_mut().insert(call, awaited.clone());
        if function.is_local() && !self.is_server {
            self.run(function, own);
        }
        Ok(Signal::from_object_signal(&awaited, "done"))
    }

    pub(crate) fn rpc_players(
        &self,
        callable: &Callable,
        player: Option<PlayerId>,
    ) -> Result<(), String> {
        let (function, own) = (Function::of(callable)?, self.info.borrow().player);
        let (entity, bytes) = self.address(&function)?;
        let is_reliable = function.config.get_or_nil("transfer_mode") == RELIABLE.to_variant();
        let channel = if is_reliable { Channel::ReliableOrdered } else { Channel::Sequenced };
        let is_own = own.is_some() && (player.is_none() || player == own);
        if player.is_none() || !is_own {
            let to = player
                .map(Recipients::One)
                .or(own.map(Recipients::AllExcept))
                .unwrap_or(Recipients::All);
            self.world(|world| {
                world.send(
                    (Destination::Players(to), entity, channel),
                    self.rpcs.call.index,
                    &bytes,
                )
            })?;
        }
        if self.is_server && (is_own || function.is_local()) {
            self.run(function, None);
        }
        Ok(())
    }

    pub(crate) fn take_rpc(
        &self,
        message: usize,
        bytes: &[u8],
        (sender, request): (Option<PlayerId>, Option<u64>),
    ) -> Result<(), String> {
        let values =
            (message == self.rpcs.call.index).then(|| self.rpcs.call.decode(bytes)).flatten();
        let values = values.ok_or("an RPC could not be read")?;
        let [entity, path, name, arguments] =
            ["entity", "node", "function", "arguments"].map(|key| values.get_or_nil(key));
        let entity =
            Some(entity.to::<i64>() as u64).filter(|&bits| bits != 0).map(Entity::from_bits);
        let is_seen = |entity| {
            sender.is_none_or(|it| {
                self.session(|session| {
                    Ok(session.server().is_some_and(|server| server.is_visible(it, entity)))
                }) == Ok(true)
            })
        };
        // A node may go while a call to it is on its way.
        let result = if entity.is_some_and(|it| self.root_of(Some(it)).is_none() || !is_seen(it)) {
            Ok(Variant::nil())
        } else {
            let node = self
                .resolve(entity, &path.to_string())
                .filter(|it| self.entity_around(Some(it.clone())) == entity);
            let node = node.ok_or_else(|| format!("an RPC is for {path}, which is not here"));
            let function = node.and_then(|it| {
                Function::new(
                    it,
                    StringName::from(&name.to_string()),
                    arguments.try_to().unwrap_or_default(),
                )
            });
            function.and_then(|it| {
                sender.map_or(Ok(()), |_| it.check_any_peer()).map(|()| self.run(it, sender))
            })
        };
        if let Some(request) = request {
            let answer: VarDictionary =
                vdict! { "result" => &varray![&result.clone().unwrap_or_default()] };
            let bytes = self.rpcs.result.encode(&answer)?;
            // The caller may have left, or the function may have ended the session.
            _ = self.session(|session| session.reply(request, self.rpcs.result.index, &bytes));
        }
        result.map(drop)
    }
}
