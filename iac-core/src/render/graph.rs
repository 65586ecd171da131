//! Dependencies as DOT and Mermaid.
