"""Network detection on recordings that no threshold or model was developed on."""
