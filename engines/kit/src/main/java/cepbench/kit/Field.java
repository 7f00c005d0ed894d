package cepbench.kit;

/** A named value, as text. An empty value stands for null. */
public record Field(String name, String value) {
}
