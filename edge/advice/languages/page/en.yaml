# The phone page. The hub and the page fill in the words in braces.
page:
  tab_crops: Crops
  tab_check: Check a leaf
  tab_settings: Settings
  live: Live
  not_live: Not connected
  back: Back
  close: Close
  cancel: Cancel
  save: Save
  saved: Saved.
  remove: Remove
  show_more: Show more
  try_again: Try again
  search: Find a device
  no_match: No device has that name.
  just_now: just now
  time_unknown: time unknown
  clock_wrong: clock not set
  taken: taken {time}

  standing_diseased: Disease found
  standing_possible: Possible disease
  standing_healthy: Healthy
  standing_unknown: Not known
  standing_camera: Camera not working
  standing_stopped: Not checking
  standing_only_alarms: Cannot tell
  standing_blind: Cannot see the crop
  standing_offline: Offline
  standing_silent: Not responding
  standing_no_connection: No connection
  standing_checking: Waiting for the device
  standing_asleep: Asleep
  standing_clash: Two devices, one name
  tally_diseased: Disease
  tally_doubt: To check
  tally_absent: No contact
  tally_healthy: Healthy
  hint_absent: Nothing is known of the crop now. Check the device's power and network.
  hint_no_connection: Nothing is known of the crop now.
  hint_camera: The camera gives no pictures. Check its cable.
  hint_stopped: The device has no working model, or its storage is full. Tell whoever set it up.
  hint_only_alarms: The model does not know healthy leaves, so it cannot watch the crop. Tell whoever set the device up.
  hint_blind: No usable picture for a day. Check the lens, the light and where the camera points.
  hint_paused: No pictures are taken at night.
  hint_asleep: The device sleeps between pictures.
  hint_clash: Two devices have this name, so their results are mixed. Ask whoever set them up to rename one. This notice goes a day later.
  hint_forgot: The device had found this disease, and lost its record after a restart. Check the crop yourself.
  last_heard: "Last contact:"
  no_devices: No device has reported yet. Each one appears here as soon as it does.
  no_broker: The hub cannot reach the devices. Trying again…
  fault_unwritable: The hub cannot save to its disk, which may be full. The cards are still live.
  fault_damaged: One of the hub's files was damaged and has been set aside. Some records may be missing.
  fault_newer: The hub's files come from a newer leafedge. Nothing is saved until it is upgraded.
  fault_advice: The advice file has a mistake, so its earlier text is shown. The hub's log gives the line.

  latest_picture: Latest picture
  last_picture: Last picture
  waiting_for_picture: Waiting for the first picture
  picture: The picture
  no_picture: No picture
  fetch_picture: Get the picture
  simulated: "Simulated: drawn leaves"
  heat_map: Marks
  leaf_healthy: This leaf looks healthy
  leaf_was_healthy: No disease seen
  leaf_unsure: Not sure
  leaf_no_leaf: No leaf in view
  leaf_poor_image: Picture too poor
  remedy_unsure: It may be a disease that the model does not know.
  remedy_unfamiliar: The model did not learn from pictures like this. Check the crop, and show one leaf close up.
  remedy_only_alarms: The model names a disease even for a healthy leaf. Its nearest match is {diseases}.
  remedy_no_leaf: Move closer, so that the leaf fills the picture.
  remedy_poor_image: Wipe the lens and try again in daylight.
  remedy_dark: Use daylight, and check that nothing covers the lens.
  remedy_overexposed: Shade the leaf, and point away from the sun.
  remedy_blurred: Wipe the lens, focus and hold still.
  remedy_too_small: Use a larger picture.
  remedy_too_far: Move closer, so that the veins of one leaf show.
  go_closer: Move about {times} times closer, or use a camera with more pixels.
  remedy_strange_light: Use daylight or white light, not grow lamps or night mode.
  sure: "{percent}% sure"
  spread: about {percent}% of the leaves in view
  what_to_do: What to do
  see_suspected: "Possible {name}: see the picture"
  clearing: "{name}: {percent}% of the way to being cleared"
  withdrawn: "Marked as wrong: {name}. It does not count in that place until {day}, unless it grows."
  correction_refused: The device did not take your last correction.

  advice_on: "Advice: {name}"
  advice_confirm: How to confirm it
  advice_now: What to do now
  advice_adviser: When to call an adviser
  advice_none: There is no advice for this yet. Show the plant to an adviser.
  advice_in_english: This advice is only in English.
  advice_caution: The built-in advice was written by an AI model, and no agronomist has reviewed it.

  alerts: Alerts
  alert_confirmed: "Confirmed: {diseases}"
  alert_spreading: "Spreading: {diseases}"
  alert_cleared: "No longer seen: {diseases}"
  alert_blind: No usable picture for a day
  alert_check_changed: Something has changed. Go and look at the crop
  alert_check_possible_disease: "Go and look for: {diseases}"
  alert_ended_model_changed: "No longer watched for, because the model has changed: {diseases}. Check the crop yourself"
  alert_ended_withdrawn: "Alert withdrawn: {diseases}"
  alert_ended_reset: "The device was reset, and has forgotten: {diseases}. Check the crop yourself"
  seen: Seen
  treated: Treated
  reach_page_only: No alerts reach this phone while this page is closed or the screen is off.
  reach_ntfy: With this page closed, alerts reach this phone only if its ntfy app follows the farm's topic.
  reach_none: No alerts reach this phone while this page is closed.
  ntfy_no_answer: The ntfy server does not answer. Check the farm's internet.
  ntfy_tls: The connection to the ntfy server is not secure. The owner should check its address and the hub's clock.
  ntfy_login: The ntfy server refuses the hub. The owner should check its token and topic.
  ntfy_busy: The ntfy server is overloaded or out of order.
  ntfy_not_ntfy: Something other than ntfy answers. The farm's internet may need a sign-in, or the server's address is wrong.
  ntfy_rejected: The ntfy server rejected the last notice.
  push_waiting: "Notices waiting to be sent: {count}."
  subscribe: Get alerts on this phone
  subscribe_install: Install the free app ntfy from Google Play, F-Droid or the App Store, and allow its notifications.
  subscribe_android: On Android, tap this button.
  subscribe_open: Open in ntfy
  subscribe_by_hand: On an iPhone, tap + in the app and enter these.
  subscribe_login: If the app asks for a user name and password, get them from the farm's owner.
  subscribe_no_login: No login is set up, so keep the topic secret. Anyone who knows it can read the alerts.
  subscribe_test: Come back to this page and send a test alert.
  subscribe_on_hub: This server is on the hub, so alerts arrive only on the farm's Wi-Fi.
  subscribe_iphone: With this server, an iPhone may get alerts hours late, unless the server has internet and its owner has set upstream-base-url.
  subscribe_qr: Another Android phone that has the app can scan this.
  ntfy_server: ntfy server
  ntfy_topic: Topic
  test_alert: Send a test alert
  test_message: This is a test alert.
  test_sounded: The test sounded on this page only.
  test_silent: This browser played no sound.
  test_needs_ntfy: For alerts with the page closed, the owner can set up ntfy.
  test_sending: Sending…
  test_sent: Sent. If the ntfy app showed nothing, alerts do not reach this phone.
  push_silent: No contact with {devices}. Check the power and the network.
  push_back: "Back in contact: {devices}."

  is_this_right: Is this right?
  right: Right
  wrong: Wrong
  what_is_it: What is it?
  you_said: "You said: {answer}"
  change: Change
  undo: Undo
  answer_healthy: Healthy
  answer_several: Several diseases…
  answer_new: A new disease…
  answer_no_leaf: No leaf
  answer_other: Something else
  new_disease_name: The disease's name
  new_disease_hint: The model learns it when it is next trained. Label many pictures of it.
  remove_label: Remove the label

  check_now: Check now
  captured: A new picture was taken.
  aim: Aim the camera
  aim_hint: Fill the picture with leaves, and keep the sky out of it. These frames are not kept and raise no alert.
  aim_leaf: Leaves in view
  aim_sharp: In focus
  aim_soft: "Not sharp: adjust the focus"
  aim_near: The leaves are large enough
  aim_far: "The leaves look small: move closer"
  aim_paused: The live view is paused.
  aim_frozen: No new picture
  spots: Ignore a spot
  spots_hint: Tap whatever keeps fooling the camera, such as a clip or a label. Tap a circle to remove it.
  spots_size: Size of the new circle
  spots_count: "Ignored spots: {count}"
  spots_most: There can be {count} circles at most.
  spots_caution: A real disease inside a circle will not be seen. Remove the circles if the camera moves.
  collected: Label pictures
  list_leaves: To label
  list_frames: Whole views
  list_labelled: Labelled
  list_leaves_hint: The most useful come first. Tick pictures, then accept their guesses or give your own label.
  list_frames_hint: Call a view healthy only if every leaf in it is. Its tiles then count as healthy too, unless they have their own label.
  list_labelled_hint: The newest come first. Tick pictures to change or remove their labels.
  grid_empty: There are no pictures to label.
  grid_no_labels: No picture has a label yet.
  grid_preparing: "Pictures still being prepared: {count}. The order improves as they arrive."
  grid_offline: The device is out of contact, so new pictures get no guess and come last.
  grid_sample: "The hub keeps an even sample. Views that are only on their devices: {count}."
  guess: Guess
  weak_guess: Unsure guess
  no_guess: No guess
  model_guess: "The model's guess: {answer}"
  with_frame: With its whole view
  enlarge: Enlarge
  select_all: Tick all
  select_none: Untick all
  selected: "Pictures ticked: {count}"
  label_as: Label as… ({count})
  accept_guesses: Accept guesses ({count})
  undo_count: Undo ({count})
  previous: Previous
  next: Next
  add_photos: Add photos
  add_photos_hint: You can add your own photos of this crop. The hub keeps them for training, without their location.
  collect_on: "{name} is collecting its pictures for labelling."
  collect_off: "{name} is not collecting its pictures for labelling."
  collect_start: Start collecting
  collect_stop: Stop collecting
  collect_by_config: "Whoever set it up can start that with “collect: true” in its settings."
  collect_offer: The model can learn this view from pictures that you collect and label.
  collect_under_way: Pictures are being collected. Label about a hundred, and have the model trained again.

  trend_hours: The last 24 hours
  trend_days: The last 14 days
  trend_diseased: Disease
  trend_healthy: No disease
  trend_declined: Unclear
  history: History
  whole_history: All pictures
  all_pictures: All
  diseased_only: With disease
  no_history: There are no such pictures yet.
  pictures_missing: "Pictures that have not reached the hub, and are missing here: {count}."
  about: This device
  about_name: Name
  about_camera: Camera
  camera_folder: A folder of photos
  camera_video: A video file
  camera_simulated: Simulated
  about_interval: A picture every
  about_unreadable: Unreadable photos
  about_temperature: Temperature
  about_disk: Free space
  about_model: Model
  about_version: Version
  fleet: Devices and models
  fleet_models: On all devices
  fleet_models_hint: Dark pictures are not counted. Agreement is over the model's answers that someone has labelled.
  fleet_declined: No answer
  fleet_agreed: Farmers agree
  fleet_declined_lately: No answer lately
  fleet_contact: Contact
  fleet_online: Online
  fleet_waiting: Waiting on the device
  fleet_missing: Missing on the hub
  share_of: "{percent}% of {count}"
  trial: "On trial: {model}"
  trial_counts: "Pictures compared: {count}. Different answers: {disagreed}. No answer from the model on trial: {declined}."
  trial_current: In use
  trial_new: On trial
  trial_pictures: Pictures
  forget: Remove this device
  forget_sure: Remove {name} from this page? It comes back if it reports again.
  fault_details: Details, in English
  device_fault: The device reports a fault. Tell whoever set it up.
  device_camera_failed: The camera gives no pictures.
  device_no_leaf: The camera sees no leaves. Check where it points.
  device_poor_image: The pictures are too poor to judge. Check the lens and the light.
  device_too_far: The leaves are too small to judge. Move the camera closer.
  device_changed: Something has changed, and the crop can no longer be judged. Go and look.
  device_unsuited: The model does not suit this view, and cannot judge most pictures. Move the camera, or tell whoever set it up.
  device_model_failed: The model does not work.
  device_model_replaced: The chosen model does not work, so an earlier one is in use.
  device_only_alarms: The model does not know healthy leaves.
  device_disk_unwritable: The device cannot save to its disk. A power cut would lose its latest results.
  device_disk_nearly_full: The device's disk is nearly full.
  device_outbox_damaged: The device's records were damaged, and some may be missing.
  device_outbox_full: The device's storage is full, so it takes no pictures.
  device_blind: No usable picture for a day.
  device_advice_unreadable: The advice file has a mistake, so its earlier text is used.
  device_advice_misspelt: A name in the advice file is misspelt, so that advice is not shown.
  device_collection_full: There is no more room for collected pictures.
  device_collection_failed: A collected picture could not be saved.
  device_settings_unusable: The settings that were sent to the device cannot be used.
  device_update_failed: An update failed.
  device_trial_failed: The model on trial does not work.
  device_delegate_failed: The accelerator does not work, so the device is slower.
  device_clock_jumped: The device's clock has jumped, so some times may be wrong.
  device_clash: Two devices have this name. Rename one of them.
  device_too_hot: The device is too hot, so it takes fewer pictures. Shade it.
  device_picture_failed: A picture could not be processed.

  crop: Crop
  check_hint: Fill the picture with one leaf, in daylight but out of direct sun.
  check_several: Up to six leaves of one plant give a surer answer.
  check_private: The hub keeps a photo only if you say whether the answer is right, and never with its location.
  take_photo: Take a photo
  choose_photos: Choose photos
  add_leaf: Add another leaf
  new_plant: Another plant
  checking: Checking…
  this_leaf: This leaf
  leaves_judged: "{judged} of {count} leaves judged"
  leaves_healthy: These leaves look healthy
  not_finished: No answer yet
  retake_these: "Take photo no. {numbers} again. A leaf that was not judged may be diseased."
  take_again: Take again
  left_out: "{name} was left out."
  other_crop: This may be another crop
  check_as: "Check as: {crop}"
  photos_waiting: "Photos waiting to be checked: {count}."
  checker_offline: "{name} is out of contact, so it cannot check leaves now."
  checker_changed: "The device that you chose can no longer check leaves. The crop is now: {crop}."
  no_checker: No device is in touch, so no leaf can be checked now.

  language: Language
  theme: Screen
  theme_auto: Automatic
  theme_light: Light
  theme_dark: Dark
  downloads: Records
  download_history: Download the history (CSV)
  download_photos: Download photos for training ({count} labelled)
  phones: Paired phones
  this_phone: This phone
  phone_seen: Last used {day}
  phone_paired: Paired {day}
  phone_name: The phone's name
  rename: Rename
  revoke_sure: Shut {name} out of this page?
  revoke_self: This is the phone in your hand. To get back in, you will need a new code from another paired phone or from the hub.
  revoke_codes: Any pairing codes that have not been used are cancelled too.
  revoke_push: Its ntfy app will still get the alerts. To stop that, the owner must change hub.ntfy.topic and restart the hub, and the other phones must subscribe again.
  invite: Pair another phone
  invite_name: Whose phone is it? (optional)
  show_code: Show the code
  invite_how: Scan this with the other phone, or open {page} on it and type the code. It works once, within {minutes} minutes.
  pair_title: Pair this phone
  pair_how: "Scan the QR code from Settings on a phone that is already paired, or from this command on the hub:"
  pair_type: Or type the code
  pair: Pair
  pairing: Pairing…

  error_no_hub: This phone cannot reach the hub. Check that it is on the farm's Wi-Fi.
  error_not_paired: This phone is not paired.
  error_wrong_code: That code is wrong, used or too old. Ask for a new one.
  error_too_many_phones: Too many phones are paired. Remove one first.
  error_no_name: Type a name.
  error_no_lan: The hub is not open to phones. Its owner can open it with hub.host in its config.
  error_ntfy_on_loopback: Only the hub itself can reach its ntfy server. The owner must open that server to the farm's network.
  error_too_many_pages: Too many pages are open on the hub. Close one.
  error_too_often: That was too often. Wait a minute and try again.
  error_busy: Too much is waiting to be done. Try again in a moment.
  error_other_site: That request did not come from this page.
  error_bad_request: The hub did not understand that. Load the page again.
  error_offline: The device is offline.
  error_asleep: The device is asleep until its next picture.
  error_online: The device is in contact again, so it stays.
  error_no_answer: The device did not answer. Try again.
  error_device: The device could not do that.
  error_old_device: The device's software is too old for that.
  error_device_full: The device's storage is full.
  error_camera: The camera gave no picture. Check its cable.
  error_no_new_picture: There is no new picture to check.
  error_no_live_view: This camera has no live view.
  error_picture_failed: The device could not process the picture.
  error_too_many_withdrawals: It has had too many this week. Ignore the spot, or have the model trained again.
  error_gone: The hub no longer has that.
  error_no_photo: The hub does not have this photo, and cannot get it from the device.
  error_photo_coming: The photo has been asked for. It may take a while to come.
  error_no_model: The device has no working model.
  error_other_model: The device's model has changed, and does not know that answer.
  error_bad_disease_name: Type a name of up to 40 letters, digits and spaces.
  error_not_a_disease: That is not a disease's name. Choose one of the other answers.
  error_pool_full: There is no room for more photos of this crop.
  error_collect_fixed: The device's settings keep it collecting. Whoever set it up can change them.
  error_labels_full: Labelled photos have filled their space. The owner can raise hub.disk_mb.
  error_storage: The hub could not use its disk, which may be full.
  error_too_large: That photo is too large. Take a smaller one.
  error_not_a_photo: That file is not a photo, or it is damaged.
  error_too_many_photos: Only six leaves can be checked together.
