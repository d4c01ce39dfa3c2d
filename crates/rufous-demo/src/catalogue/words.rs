//! The vocabulary of the synthetic catalogue. Its brands and models are made up.

pub(super) struct Department {
    pub name: &'static str,
    pub kinds: [&'static str; 4],
    pub materials: [&'static str; 4],
}

pub(super) const DEPARTMENTS: [Department; 6] = [
    Department {
        name: "desks, tables, shelves and cabinets",
        kinds: ["desk", "table", "shelf", "cabinet"],
        materials: ["oak", "pine", "steel", "glass"],
    },
    Department {
        name: "sofas, armchairs, stools and benches",
        kinds: ["sofa", "armchair", "stool", "bench"],
        materials: ["leather", "velvet", "oak", "rattan"],
    },
    Department {
        name: "lamps, lanterns, mirrors and clocks",
        kinds: ["lamp", "lantern", "mirror", "clock"],
        materials: ["brass", "glass", "steel", "bamboo"],
    },
    Department {
        name: "rugs, curtains, cushions and blankets",
        kinds: ["rug", "curtain", "cushion", "blanket"],
        materials: ["wool", "cotton", "linen", "velvet"],
    },
    Department {
        name: "kettles, pans, bowls and mugs",
        kinds: ["kettle", "pan", "bowl", "mug"],
        materials: ["steel", "copper", "ceramic", "enamel"],
    },
    Department {
        name: "backpacks, suitcases, wallets and satchels",
        kinds: ["backpack", "suitcase", "wallet", "satchel"],
        materials: ["leather", "canvas", "nylon", "cork"],
    },
];

pub(super) const BRANDS: [&str; 10] = [
    "Ardenmoor",
    "Brisholt",
    "Calvessa",
    "Dunmarrow",
    "Elstrova",
    "Fennwick",
    "Galdora",
    "Hathmere",
    "Isolden",
    "Jorvane",
];
pub(super) const COLOURS: [&str; 8] =
    ["black", "white", "grey", "red", "blue", "green", "yellow", "brown"];
pub(super) const MODELS: [&str; 10] =
    ["Alto", "Breeze", "Cove", "Dune", "Ember", "Fjord", "Grove", "Haven", "Isle", "Juniper"];
pub(super) const STYLES: [&str; 8] =
    ["compact", "classic", "modern", "large", "everyday", "rustic", "slim", "deluxe"];
pub(super) const ACCESSORIES: [&str; 5] =
    ["cover", "care kit", "cleaner", "spare parts", "gift box"];
pub(super) const FILLER: [&str; 8] = [
    "Easy to keep clean.",
    "Comes with a guarantee of two years.",
    "Delivered within five working days in recyclable packaging.",
    "Built for daily use and made to last.",
    "Each piece is checked before it leaves the workshop.",
    "A simple shape that suits small homes as well as large ones.",
    "Returns are free for thirty days.",
    "Slight differences in the finish are natural.",
];
