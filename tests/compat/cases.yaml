# Changes to one field, as [old, new] or [what both have, old, new]. The verdicts are model-labelled;
# tests/e2e has the API server confirm a witness for each that is not safe.
parts:
- &int {type: integer}
- &num {type: number}
- &str {type: string}
- &short {type: string, maxLength: 20}
- &pair {type: object, properties: {a: *int, b: *int, c: *int}}
- &both {type: object, required: [a, b], properties: {a: *int, b: *int}}
- &texts {type: object, properties: {a: *short, b: *short, c: *short}}
- &names {type: array, maxItems: 8, items: *short}
- &ports
  type: array
  maxItems: 8
  items: {type: object, required: [name, port], properties: {name: *short, port: *int}}
- &labels {type: object, maxProperties: 8, additionalProperties: *short}
- &free {type: object, x-kubernetes-preserve-unknown-fields: true}
- &either {x-kubernetes-int-or-string: true}
safe:
  exclusive-to-inclusive: [*int, {minimum: 0, exclusiveMinimum: true}, {minimum: 1}]
  range-to-enum: [*int, {minimum: 1, maximum: 3}, {enum: [1, 2, 3]}]
  integer-to-number: [*int, *num]
  enum-within-length: [*str, {enum: [ab, abc]}, {minLength: 2, maxLength: 3}]
  pattern-implies-length: [*str, {pattern: '^[a-z]{1,63}$'}, {minLength: 1, maxLength: 63}]
  length-moves-into-pattern: [*str, {pattern: '^[a-z]+$', maxLength: 10}, {pattern: '^[a-z]{1,10}$'}]
  pattern-to-enum: [*str, {pattern: '^(on|off)$'}, {enum: ["on", "off"]}]
  pattern-loses-anchor: [*str, {pattern: '^v[0-9]+$'}, {pattern: 'v\d'}]
  pattern-ignores-case: [*str, {pattern: '^(tcp|UDP)$'}, {pattern: '(?i)^(tcp|udp)$'}]
  pattern-takes-letters: [*str, {pattern: '^[a-zé]+$'}, {pattern: '^\pL+$'}]
  label-to-subdomain:
  - *str
  - {pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$', maxLength: 63}
  - {pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$', maxLength: 253}
  zero-minimum-length: [*str, {}, {minLength: 0}]
  format-implies-length: [*str, {format: uuid}, {format: uuid, maxLength: 36}]
  format-widens: [*str, {format: uuid4}, {format: uuid}]
  enum-has-format: [*str, {enum: [10.0.0.1]}, {format: ipv4}]
  ignored-format: [*str, {}, {format: colour}]
  int32-to-int64: [*int, {format: int32}, {format: int64}]
  int64-is-the-default: [*int, {}, {format: int64}]
  int32-within-bounds: [{type: integer, minimum: -2147483648, maximum: 2147483647}, {format: int64}, {format: int32}]
  float-to-double: [*num, {format: float}, {format: double}]
  float-within-bounds: [{type: number, minimum: -1000.5, maximum: 1000.5}, {}, {format: float}]
  integer-to-float: [*int, {type: number, format: float}]
  int-or-string-has-no-format: [*either, {}, {format: int32}]
  pattern-implies-short-name: [{type: string, pattern: '^[a-z]{1,63}$'}, {}, {format: k8s-short-name}]
  short-name-to-long-name: [*str, {format: k8s-short-name}, {format: k8s-long-name}]
  nullable-added: [*str, {}, {nullable: true}]
  string-to-either: [*str, *either]
  description: [*str, {description: a}, {description: b}]
  default-of-required: [{type: object, required: [a]}, {properties: {a: *int}}, {properties: {a: {type: integer, default: 1}}}]
  required-by-one-of: [*pair, {oneOf: [{required: [a, b]}, {required: [a, c]}]}, {required: [a]}]
  required-implies-count: [*both, {}, {minProperties: 2, maxProperties: 2}]
  all-of-flattened: [*int, {allOf: [{minimum: 1}, {maximum: 5}]}, {minimum: 1, maximum: 5}]
  not-outside-enum: [*str, {enum: [a, b]}, {enum: [a, b], not: {enum: [c]}}]
  one-of-gains-new-field:
  - {type: object, properties: {a: *int, b: *int}, oneOf: [{required: [a]}, {required: [b]}]}
  - {type: object, properties: {a: *int, b: *int, c: *int}, oneOf: [{required: [a]}, {required: [b]}, {required: [c]}]}
  struct-to-map: [*texts, {type: object, additionalProperties: *str}]
  map-to-free: [*labels, *free]
  struct-keeps-unknown: [*pair, {}, {x-kubernetes-preserve-unknown-fields: true}]
  one-item-to-set: [*names, {maxItems: 1}, {x-kubernetes-list-type: set}]
  list-gains-key: [*ports, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name, port]}]
  set-of-few: [{type: array, items: {type: string, enum: [a, b]}, x-kubernetes-list-type: set}, {}, {maxItems: 2}]
  rule-removed: [*int, {x-kubernetes-validations: [{rule: self > 0}]}, {}]
  rule-to-keyword: [*int, {x-kubernetes-validations: [{rule: self > 0}]}, {minimum: 1}]
  keyword-to-rule: [*short, {pattern: '^https://'}, {x-kubernetes-validations: [{rule: "self.startsWith('http') && size(self) > 3"}]}]
  rule-to-enum: [*short, {x-kubernetes-validations: [{rule: "self in ['a', 'b']"}]}, {enum: [a, b]}]
  rule-split: [*both, {x-kubernetes-validations: [{rule: self.a > 0 && self.b > self.a}]}, {x-kubernetes-validations: [{rule: self.b > 0}, {rule: self.a <= self.b}]}]
  rule-with-optional: [*pair, {x-kubernetes-validations: [{rule: '!has(self.a) || self.a > 0'}]}, {x-kubernetes-validations: [{rule: 'self.?a.orValue(1) > 0'}]}]
  rule-is-transitive: [*pair, {required: [a, b, c], x-kubernetes-validations: [{rule: self.a <= self.b && self.b < self.c}]}, {x-kubernetes-validations: [{rule: self.a < self.c}]}]
  rule-relaxes-sum: [*both, {x-kubernetes-validations: [{rule: self.a + self.b <= 10}]}, {x-kubernetes-validations: [{rule: 20 >= self.b + self.a}]}]
  rule-renames-variable: [*ports, {x-kubernetes-validations: [{rule: 'self.all(p, self.exists_one(q, p.name == q.name))'}]}, {x-kubernetes-validations: [{rule: 'self.all(a, self.exists_one(b, b.name == a.name))'}]}]
  rule-weakens-for-all: [*ports, {x-kubernetes-validations: [{rule: 'self.all(p, p.port > 1024)'}]}, {x-kubernetes-validations: [{rule: '!self.exists(p, p.port <= 0)'}]}]
  rule-on-new-enum-value:
  - {type: array, maxItems: 8}
  - {items: {type: string, enum: [a]}}
  - {items: {type: string, enum: [a, b]}, x-kubernetes-validations: [{rule: "self.filter(x, x == 'b').size() <= 1"}]}
  rule-on-keys: [*labels, {x-kubernetes-validations: [{rule: "self.all(k, k.matches('^[a-z]+$'))"}]}, {x-kubernetes-validations: [{rule: "self.all(k, size(k) > 0)"}]}]
  rule-on-durations: [*short, {x-kubernetes-validations: [{rule: "duration(self) >= duration('1m')"}]}, {x-kubernetes-validations: [{rule: "duration(self) > duration('1s')"}]}]
  transition-reworded: [*int, {x-kubernetes-validations: [{rule: self == oldSelf}]}, {x-kubernetes-validations: [{rule: oldSelf <= self}]}]
  transition-on-new-field: [{type: object, properties: {a: *int}}, {type: object, properties: {a: *int, b: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}}]
  default-spelled-out: [{type: object, properties: {a: {type: integer, default: 1}}}, {default: {}}, {default: {a: 1}}]
  rule-on-values: [*labels, {}, {x-kubernetes-validations: [{rule: 'self.all(k, self[k].size() <= 63)'}]}]
  rule-on-total-size:
  - {type: array, maxItems: 2, items: *names}
  - {}
  - {x-kubernetes-validations: [{rule: '(size(self) > 0 ? size(self[0]) : 0) + (size(self) > 1 ? size(self[1]) : 0) <= 16'}]}
  rule-to-list-key: [*ports, {x-kubernetes-validations: [{rule: 'self.all(p, self.exists_one(q, p.name == q.name))'}]}, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}]
  resource-requires-kind: [{type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true}, {}, {required: [kind]}]
  transition-moves-down:
  - {type: object, properties: {a: *int}, x-kubernetes-validations: [{rule: self == oldSelf}]}
  - {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}}
  transition-moves-up:
  - {type: object, required: [a]}
  - {properties: {a: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}}
  - {properties: {a: *int}, x-kubernetes-validations: [{rule: self.a == oldSelf.a}]}
# Safe for ordinary values, but rejects one that only the server's lenient validation accepts.
lenient:
  one-of-to-rule: [*pair, {oneOf: [{required: [a]}, {required: [b]}]}, {x-kubernetes-validations: [{rule: '[has(self.a), has(self.b)].exists_one(x, x)'}, {rule: '(has(self.a) ? 1 : 0) + (has(self.b) ? 1 : 0) == 1'}]}]
  rule-de-morgan: [*pair, {x-kubernetes-validations: [{rule: '!(has(self.a) && has(self.b))'}]}, {x-kubernetes-validations: [{rule: 'has(self.a) ? !has(self.b) : true'}]}]
  rule-follows-from-bounds:
  - {type: object, required: [a, b], properties: {a: {type: integer, maximum: 5}, b: {type: integer, minimum: 5}}}
  - {}
  - {x-kubernetes-validations: [{rule: self.a <= self.b}]}
  rule-on-enum: [*int, {enum: [1, 3, 5]}, {x-kubernetes-validations: [{rule: self % 2 == 1}]}]
  enum-truncates-float: [*num, {enum: [1]}, {minimum: 1, maximum: 1}]
  enum-matches-code-point: [{x-kubernetes-int-or-string: true, enum: [é]}, {type: string, enum: [é]}]
  large-multiple: [*num, {multipleOf: 0.3}, {multipleOf: 0.1}]
  rule-reads-float-as-integer: [*int, {minimum: 0}, {minimum: 0, x-kubernetes-validations: [{rule: self >= 0}]}]
  rule-reads-lower-case-time: [{type: string, format: date-time}, {}, {x-kubernetes-validations: [{rule: self == self}]}]
rejects:
  default-leaves-enum: [{type: object, enum: [{a: 1}]}, {properties: {a: *int}}, {properties: {a: *int, b: {type: integer, default: 1}}}]
  order-comes-to-matter: [*names, {x-kubernetes-list-type: set, x-kubernetes-validations: [{rule: self == oldSelf}]}, {x-kubernetes-validations: [{rule: self == oldSelf}]}]
  ratchet-ends: [*int, {x-kubernetes-validations: [{rule: self > 0 || oldSelf.hasValue(), optionalOldSelf: true}]}, {x-kubernetes-validations: [{rule: self > 0}]}]
  pattern-to-format: [*str, {pattern: '^(\d{1,3}\.){3}\d{1,3}$'}, {format: ipv4}]
  only-utc: [{type: string, format: date-time}, {}, {pattern: 'Z$'}]
  multiple-changes: [*int, {multipleOf: 4}, {multipleOf: 6}]
  becomes-exclusive: [*num, {maximum: 1}, {maximum: 1, exclusiveMaximum: true}]
  large-maximum: [*int, {}, {maximum: 2147483647}]
  gap-in-ranges: [*int, {minimum: 1, maximum: 100}, {anyOf: [{maximum: 41}, {minimum: 43}]}]
  pattern-gains-anchor: [*str, {pattern: '[a-z]+'}, {pattern: '^[a-z]+$'}]
  pattern-loses-one-length: [*str, {pattern: '^[a-z]{1,64}$'}, {pattern: '^[a-z]{1,63}$'}]
  pattern-loses-newline: [*str, {}, {pattern: '^.*$'}]
  long-limit: [*str, {pattern: '^(ab)+$', maxLength: 70000}, {pattern: '^(ab)+$', maxLength: 65536}]
  format-added: [*str, {}, {format: date-time}]
  format-changed: [*str, {format: date}, {format: date-time}]
  either-to-integer: [*either, *int]
  type-changed: [*str, *names]
  null-item: [{type: array}, {items: {type: string, nullable: true}}, {items: *str}]
  required-loses-default: [{type: object, required: [a]}, {properties: {a: {type: integer, default: 1}}}, {properties: {a: *int}}]
  default-breaks-one-of: [{type: object, oneOf: [{required: [a]}, {required: [b]}]}, {properties: {a: *int, b: *int}}, {properties: {a: *int, b: {type: integer, default: 1}}}]
  fewer-members: [*labels, {}, {maxProperties: 5}]
  map-values-narrow: [*labels, {}, {additionalProperties: {type: string, maxLength: 3}}]
  free-to-map: [*free, *labels]
  fewer-keyed-items: [*ports, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], maxItems: 6}]
  list-loses-key: [*ports, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name, port]}, {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}]
  items-needed: [*names, {}, {minItems: 1}]
  enum-of-lists: [*names, {enum: [[a, b], [c]]}, {enum: [[c]]}]
  rule-becomes-strict: [*both, {x-kubernetes-validations: [{rule: self.a <= self.b}]}, {x-kubernetes-validations: [{rule: self.a < self.b}]}]
  rule-lowers-sum: [*both, {x-kubernetes-validations: [{rule: self.a + self.b <= 100}]}, {x-kubernetes-validations: [{rule: self.a + self.b <= 50}]}]
  rule-on-remainder: [*int, {}, {x-kubernetes-validations: [{rule: self % 7 != 3}]}]
  rule-needs-new-field: [{type: object, properties: {a: *int}}, {type: object, properties: {a: *int, b: *int}, x-kubernetes-validations: [{rule: self.b > 0}]}]
  rule-on-one-word: [*short, {}, {x-kubernetes-validations: [{rule: "self.lowerAscii() != 'system'"}]}]
  rule-wants-unique: [*ports, {}, {x-kubernetes-validations: [{rule: 'self.all(p, self.exists_one(q, p.port == q.port))'}]}]
  rule-wants-one: [*names, {minItems: 1}, {x-kubernetes-validations: [{rule: "self.exists(x, x != 'b')"}]}]
  rule-on-key: [*labels, {}, {x-kubernetes-validations: [{rule: "!('app' in self)"}]}]
  rule-on-quantity: [*short, {x-kubernetes-validations: [{rule: isQuantity(self)}]}, {x-kubernetes-validations: [{rule: "quantity(self).isLessThan(quantity('1Gi'))"}]}]
  rule-on-duration: [{type: string, format: duration}, {}, {x-kubernetes-validations: [{rule: "self <= duration('24h')"}]}]
  rule-wants-order: [*names, {}, {x-kubernetes-validations: [{rule: self.isSorted()}]}]
  becomes-immutable: [*texts, {}, {x-kubernetes-validations: [{rule: self == oldSelf}]}]
  may-only-grow: [*int, {}, {x-kubernetes-validations: [{rule: self >= oldSelf}]}]
  null-kept-outside-enum: [*str, {enum: [a]}, {enum: [a], nullable: true}]
  null-kept-breaks-one-of:
  - {type: object, oneOf: [{required: [a]}, {required: [b]}]}
  - {properties: {a: *int, b: *int}}
  - {properties: {a: *int, b: {type: integer, nullable: true}}}
  null-item-loses-default: [{type: array}, {items: {type: string, default: a}}, {items: *str}]
  rule-exceeds-cost-limit: [{type: array, maxItems: 1000, items: *int}, {}, {x-kubernetes-validations: [{rule: 'self.all(x, self.all(y, true))'}]}]
  embedded-name-narrows:
  - {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true}
  - {}
  - {properties: {metadata: {type: object, properties: {name: {type: string, maxLength: 3}}}}}
prunes:
  loses-unknown: [*free, {type: object}]
  map-to-struct: [*labels, *texts]
  renamed: [{type: object}, {properties: {a: *int}}, {properties: {b: *int}}]
  in-map-values: [{type: object}, {additionalProperties: *pair}, {additionalProperties: {type: object, properties: {a: *int, b: *int}}}]
changes:
  null-no-longer-defaulted: [{type: string, default: a}, {}, {nullable: true}]
  null-item-default-changes: [{type: array}, {items: {type: string, default: a}}, {items: {type: string, default: b}}]
  null-entry-gains-default: [{type: object}, {additionalProperties: *str}, {additionalProperties: {type: string, default: a}}]
  default-moves-to-entries: [{type: object}, {properties: {a: {type: string, default: a}}}, {additionalProperties: {type: string, default: a}}]
  no-longer-embedded: [*free, {x-kubernetes-embedded-resource: true}, {}]
  default-added: [*int, {}, {default: 1}]
  default-removed: [*int, {default: 1}, {}]
  parent-gets-default: [{type: object, properties: {a: {type: integer, default: 1}}}, {}, {default: {}}]
  default-in-items: [{type: array}, {items: *pair}, {items: {type: object, properties: {a: *int, b: *int, c: {type: integer, default: 0}}}}]
# [the verdict on older releases, the first minor release with another verdict, that verdict, the change]
by-release:
  int64-to-int32: [safe, 36, rejects, [*int, {format: int64}, {format: int32}]]
  int32-added: [safe, 36, rejects, [*int, {maximum: 5}, {maximum: 5, format: int32}]]
  int32-implies-maximum: [rejects, 36, safe, [*int, {format: int32}, {maximum: 2147483647}]]
  double-to-float: [safe, 36, rejects, [*num, {format: double}, {format: float}]]
  maximum-exceeds-int32: [safe, 36, rejects, [{type: integer, format: int32}, {maximum: 10}, {maximum: 4294967295}]]
  int32-excludes-maximum: [safe, 36, rejects, [{type: integer, minimum: 0, maximum: 4294967295}, {format: int64}, {format: int32}]]
  fractional-integer-bound: [safe, 36, rejects, [*int, {maximum: 2}, {maximum: 2.5}]]
  maximum-exceeds-int64: [safe, 36, rejects, [*int, {minimum: 0}, {minimum: -1.0e+19}]]
  unsatisfiable-is-corrected: [rejects, 36, safe, [{type: integer, format: int32}, {maximum: 4294967295}, {maximum: 10}]]
  short-name-added: [safe, 35, rejects, [*str, {}, {format: k8s-short-name}]]
  long-name-added: [safe, 35, rejects, [*str, {}, {format: k8s-long-name}]]
  long-name-to-short-name: [safe, 35, rejects, [*str, {format: k8s-long-name}, {format: k8s-short-name}]]
  short-name-limits-length: [safe, 35, rejects, [{type: string, pattern: '^[a-z]+$'}, {}, {format: k8s-short-name}]]
  long-name-limits-length: [safe, 35, rejects, [{type: string, pattern: '^[a-z]+$'}, {}, {format: k8s-long-name}]]
  long-name-implies-length: [rejects, 35, safe, [{type: string, format: k8s-long-name}, {}, {maxLength: 253}]]
  rule-reads-standard-base64: [lenient, 38, safe, [{type: string, format: byte, maxLength: 20}, {}, {x-kubernetes-validations: [{rule: self == self}]}]]
  whole-numbers-to-integer: [safe, 36, lenient, [{type: number, multipleOf: 1, minimum: 0, maximum: 100}, *int]]
  bound-between-multiples: [lenient, 36, safe, [*int, {multipleOf: 10, maximum: 105}, {multipleOf: 5, maximum: 100}]]
  enum-to-range: [lenient, 36, safe, [*int, {enum: [2, 4, 8]}, {minimum: 1, maximum: 8, multipleOf: 2}]]
