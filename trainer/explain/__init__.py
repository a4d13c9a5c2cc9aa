"""Why a run's network answers as it does. A module for each method; `explainer` joins them into sheets."""
