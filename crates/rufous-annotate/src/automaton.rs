//! A trie over tokens, with failure links (Aho-Corasick).
//!
//! Phrases go in last token first, and a text is read the same way. The state at a token then names
//! the longest phrase that *starts* there, so leftmost-longest needs no going back.

use foldhash::HashMap;

pub(crate) type State = u32;
pub(crate) const ROOT: State = 0;

/// A token's number, and whether white space follows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

impl Symbol {
    pub fn new(token: u32, before_space: bool) -> Self {
        Self(token << 1 | u32::from(before_space))
    }

    /// What follows a phrase's last token is no part of the phrase.
    fn edge_from(self, state: State) -> (State, Self) {
        (state, if state == ROOT { Self(self.0 & !1) } else { self })
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Node {
    /// In tokens.
    depth: u32,
    /// The longest proper suffix of this node's path that is a path too.
    fallback: State,
    /// Of this node and its fallbacks, the first that ends a phrase, or else the root.
    longest: State,
    /// The phrase that ends here.
    phrase: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Automaton {
    edges: HashMap<(State, Symbol), State>,
    nodes: Vec<Node>,
}

impl Automaton {
    pub fn new() -> Self {
        Self { edges: HashMap::default(), nodes: vec![Node::default()] }
    }

    pub fn states(&self) -> usize {
        self.nodes.len()
    }

    /// Adds a path, and gives the place for the number of its phrase.
    pub fn insert(&mut self, symbols: &[Symbol]) -> &mut Option<u32> {
        let mut state = ROOT;
        for (depth, symbol) in (1..).zip(symbols.iter().rev()) {
            state = *self.edges.entry(symbol.edge_from(state)).or_insert_with(|| {
                self.nodes.push(Node { depth, ..Node::default() });
                self.nodes.len() as State - 1
            });
        }
        &mut self.nodes[state as usize].phrase
    }

    /// Sets the failure links, after the last `insert`.
    pub fn link(&mut self) {
        let mut edges: Vec<_> = (self.edges.iter())
            .map(|(&(parent, symbol), &child)| (self.node(child).depth, child, parent, symbol))
            .collect();
        edges.sort_unstable_by_key(|&(depth, child, ..)| (depth, child));
        for (_, child, parent, symbol) in edges {
            let fallback =
                if parent == ROOT { ROOT } else { self.step(self.node(parent).fallback, symbol) };
            let inherited = self.node(fallback).longest;
            let node = &mut self.nodes[child as usize];
            node.fallback = fallback;
            node.longest = if node.phrase.is_some() { child } else { inherited };
        }
        self.nodes.shrink_to_fit();
    }

    pub fn step(&self, mut state: State, symbol: Symbol) -> State {
        loop {
            match self.edges.get(&symbol.edge_from(state)) {
                Some(&next) => return next,
                None if state == ROOT => return ROOT,
                None => state = self.node(state).fallback,
            }
        }
    }

    /// The longest phrase that starts at the token just read, and its length in tokens.
    pub fn longest(&self, state: State) -> Option<(u32, usize)> {
        let node = self.node(self.node(state).longest);
        Some((node.phrase?, node.depth as usize))
    }

    fn node(&self, state: State) -> &Node {
        &self.nodes[state as usize]
    }
}
