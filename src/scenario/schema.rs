//! The JSON Schema of scenario files: the keys of one run, and those of a study around them.

use serde_json::json;

use super::{Draft, Registry, Scenario};
use crate::input::{Keys, Place, Setting};

impl Scenario {
    /// The JSON Schema of a scenario file, for editors.
    pub fn schema(registry: &Registry) -> serde_json::Value {
        let blank = Draft::new(String::new(), Setting::empty_table(Place::Unknown));
        let mut schema = Keys::schema(|keys| Self::read(keys, &blank, registry));
        schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        schema["title"] = json!("saddlestep scenario");
        schema["properties"]["sweep"] = json!({
            "description": "Lists of values by dotted key; every combination is run",
            "type": "object",
            "additionalProperties": { "type": ["array", "object"], "minItems": 1 },
        });
        let mut variant = schema["properties"].clone();
        variant["name"] =
            json!({ "type": "string", "description": "Its label in tables and figures" });
        schema["properties"]["variant"] = json!({
            "description": "Named runs, each crossed with the sweep; a table here replaces the scenario's",
            "type": "array",
            "items": { "type": "object", "properties": variant, "required": ["name"] },
        });
        schema
    }
}
