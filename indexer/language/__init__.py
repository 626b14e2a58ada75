"""What a sentence says, as far as rules can tell: claims, contradictions, and what is worth remembering."""
