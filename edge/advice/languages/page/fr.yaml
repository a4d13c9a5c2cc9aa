# Model-written, and not reviewed by an agronomist or a native speaker.
page:
  tab_crops: Cultures
  tab_check: Diagnostic
  tab_settings: Réglages
  live: En direct
  not_live: Hors ligne
  back: Retour
  close: Fermer
  cancel: Annuler
  save: Enregistrer
  saved: Enregistré.
  remove: Retirer
  show_more: Voir plus
  try_again: Réessayer
  search: Chercher un appareil
  no_match: Aucun appareil ne porte ce nom.
  just_now: à l'instant
  time_unknown: heure inconnue
  clock_wrong: horloge non réglée
  taken: prise le {time}

  standing_diseased: Maladie détectée
  standing_possible: Maladie possible
  standing_healthy: Culture saine
  standing_unknown: État inconnu
  standing_camera: Caméra en panne
  standing_stopped: Surveillance arrêtée
  standing_only_alarms: Impossible de juger
  standing_blind: Ne voit pas la culture
  standing_offline: Déconnecté
  standing_silent: Ne répond pas
  standing_no_connection: Pas de connexion
  standing_checking: En attente de l'appareil
  standing_asleep: En veille
  standing_clash: Deux appareils, un seul nom
  tally_diseased: Maladie
  tally_doubt: À vérifier
  tally_absent: Sans contact
  tally_healthy: Sain
  hint_absent: L'état actuel de la culture est inconnu. Vérifiez l'alimentation et le réseau de l'appareil.
  hint_no_connection: L'état actuel de la culture est inconnu.
  hint_camera: La caméra ne donne pas de photos. Vérifiez son câble.
  hint_stopped: L'appareil n'a pas de modèle en état, ou sa mémoire est pleine. Prévenez la personne qui l'a installé.
  hint_only_alarms: Le modèle ne connaît pas les feuilles saines et ne peut donc pas surveiller la culture. Prévenez la personne qui a installé l'appareil.
  hint_blind: Aucune photo utilisable depuis un jour. Vérifiez l'objectif, la lumière et l'orientation de la caméra.
  hint_paused: Aucune photo n'est prise la nuit.
  hint_asleep: L'appareil se met en veille entre deux photos.
  hint_clash: Deux appareils portent ce nom, et leurs résultats sont mélangés. Demandez à la personne qui les a installés d'en renommer un. Cet avis disparaît un jour plus tard.
  hint_forgot: L'appareil avait trouvé cette maladie et en a perdu la trace après un redémarrage. Vérifiez la culture vous-même.
  last_heard: "Dernier contact :"
  no_devices: Aucun appareil ne s'est encore signalé. Chacun apparaît ici dès qu'il le fait.
  no_broker: La centrale ne joint pas les appareils. Nouvel essai…
  fault_unwritable: La centrale ne peut pas écrire sur son disque, peut-être plein. Les fiches restent à jour.
  fault_damaged: Un fichier de la centrale était endommagé et a été mis de côté. Des données peuvent manquer.
  fault_newer: Les fichiers de la centrale viennent d'un leafedge plus récent. Rien n'est enregistré avant sa mise à jour.
  fault_advice: Le fichier de conseils contient une erreur ; son ancien texte est affiché. Le journal de la centrale indique la ligne.

  latest_picture: Dernière photo
  last_picture: Dernière photo
  waiting_for_picture: En attente de la première photo
  picture: La photo
  no_picture: Pas de photo
  fetch_picture: Obtenir la photo
  simulated: "Simulation : feuilles dessinées"
  heat_map: Repères
  leaf_healthy: Cette feuille semble saine
  leaf_was_healthy: Aucune maladie vue
  leaf_unsure: Incertain
  leaf_no_leaf: Aucune feuille visible
  leaf_poor_image: Photo trop mauvaise
  remedy_unsure: C'est peut-être une maladie que le modèle ne connaît pas.
  remedy_unfamiliar: Le modèle n'a pas appris sur de telles photos. Vérifiez la culture et montrez une seule feuille de près.
  remedy_only_alarms: Le modèle nomme une maladie même pour une feuille saine. Il donne la plus proche ({diseases}).
  remedy_no_leaf: Approchez-vous pour que la feuille remplisse l'image.
  remedy_poor_image: Essuyez l'objectif et réessayez de jour.
  remedy_dark: Utilisez la lumière du jour et vérifiez que rien ne couvre l'objectif.
  remedy_overexposed: Faites de l'ombre à la feuille et ne visez pas le soleil.
  remedy_blurred: Essuyez l'objectif, faites le point et ne bougez pas.
  remedy_too_small: Utilisez une photo plus grande.
  remedy_too_far: Approchez-vous jusqu'à voir les nervures d'une feuille.
  go_closer: Rapprochez-vous environ {times} fois, ou utilisez une caméra avec plus de pixels.
  remedy_strange_light: Utilisez la lumière du jour ou une lumière blanche, sans lampe horticole ni mode nuit.
  sure: Sûr à {percent} %
  spread: environ {percent} % des feuilles visibles
  what_to_do: Que faire
  see_suspected: "Suspicion ({name}) : voir la photo"
  clearing: "{name} : {percent} % du chemin vers la levée de l'alerte"
  withdrawn: "Signalé comme faux : {name}. Ne compte pas à cet endroit avant le {day}, sauf si cela grandit."
  correction_refused: L'appareil n'a pas pris votre dernière correction.

  advice_on: "Conseil : {name}"
  advice_confirm: Comment le confirmer
  advice_now: Que faire maintenant
  advice_adviser: Quand appeler un conseiller
  advice_none: Il n'y a pas encore de conseil à ce sujet. Montrez la plante à un conseiller.
  advice_in_english: Ce conseil n'existe qu'en anglais.
  advice_caution: Les conseils fournis ont été écrits par un modèle d'IA, et aucun agronome ne les a relus.

  alerts: Alertes
  alert_confirmed: "Confirmé : {diseases}"
  alert_spreading: "En progression : {diseases}"
  alert_cleared: "Plus visible : {diseases}"
  alert_blind: Aucune photo utilisable depuis un jour
  alert_check_changed: Quelque chose a changé. Allez voir la culture
  alert_check_possible_disease: "Allez vérifier : {diseases}"
  alert_ended_model_changed: "N'est plus surveillé, car le modèle a changé : {diseases}. Vérifiez vous-même la culture"
  alert_ended_withdrawn: "Alerte retirée : {diseases}"
  alert_ended_reset: "L'appareil a été réinitialisé et a oublié : {diseases}. Vérifiez la culture vous-même"
  seen: Vu
  treated: Traité
  reach_page_only: Aucune alerte n'arrive sur ce téléphone quand cette page est fermée ou l'écran éteint.
  reach_ntfy: Page fermée, les alertes n'arrivent sur ce téléphone que si son appli ntfy suit le sujet de la ferme.
  reach_none: Aucune alerte n'arrive sur ce téléphone quand cette page est fermée.
  ntfy_no_answer: Le serveur ntfy ne répond pas. Vérifiez la connexion Internet de la ferme.
  ntfy_tls: La connexion au serveur ntfy n'est pas sûre. Le propriétaire doit vérifier son adresse et l'horloge de la centrale.
  ntfy_login: Le serveur ntfy refuse la centrale. Le propriétaire doit vérifier son jeton et son sujet.
  ntfy_busy: Le serveur ntfy est surchargé ou en panne.
  ntfy_not_ntfy: Autre chose que ntfy répond. L'accès Internet demande peut-être une identification, ou l'adresse du serveur est fausse.
  ntfy_rejected: Le serveur ntfy a rejeté le dernier avis.
  push_waiting: "Avis en attente d'envoi : {count}."
  subscribe: Recevoir les alertes sur ce téléphone
  subscribe_install: Installez l'appli gratuite ntfy depuis Google Play, F-Droid ou l'App Store, et autorisez ses notifications.
  subscribe_android: Sur Android, touchez ce bouton.
  subscribe_open: Ouvrir dans ntfy
  subscribe_by_hand: Sur un iPhone, touchez + dans l'appli et saisissez ceci.
  subscribe_login: Si l'appli demande un identifiant et un mot de passe, demandez-les au propriétaire.
  subscribe_no_login: "Il n'y a pas de mot de passe : gardez le sujet secret. Quiconque le connaît peut lire les alertes."
  subscribe_test: Revenez sur cette page et envoyez une alerte d'essai.
  subscribe_on_hub: Ce serveur est sur la centrale ; les alertes n'arrivent donc que sur le Wi-Fi de la ferme.
  subscribe_iphone: Avec ce serveur, un iPhone peut recevoir les alertes avec des heures de retard, sauf si le serveur a Internet et que son propriétaire a réglé upstream-base-url.
  subscribe_qr: Un autre téléphone Android muni de l'appli peut scanner ceci.
  ntfy_server: Serveur ntfy
  ntfy_topic: Sujet
  test_alert: Envoyer une alerte d'essai
  test_message: Ceci est une alerte d'essai.
  test_sounded: L'essai n'a sonné que sur cette page.
  test_silent: Ce navigateur n'a émis aucun son.
  test_needs_ntfy: Pour des alertes page fermée, le propriétaire peut configurer ntfy.
  test_sending: Envoi en cours…
  test_sent: Envoyée. Si l'appli ntfy n'a rien affiché, les alertes n'arrivent pas sur ce téléphone.
  push_silent: Plus de contact avec {devices}. Vérifiez l'alimentation et le réseau.
  push_back: "Contact rétabli : {devices}."

  is_this_right: Est-ce exact ?
  right: Exact
  wrong: Faux
  what_is_it: Qu'est-ce que c'est ?
  you_said: "Votre réponse : {answer}"
  change: Modifier
  undo: Annuler
  answer_healthy: Saine
  answer_several: Plusieurs maladies…
  answer_new: Une nouvelle maladie…
  answer_no_leaf: Pas de feuille
  answer_other: Autre chose
  new_disease_name: Nom de la maladie
  new_disease_hint: Le modèle l'apprendra à son prochain entraînement. Étiquetez-en beaucoup de photos.
  remove_label: Retirer l'étiquette

  check_now: Vérifier maintenant
  captured: Une nouvelle photo a été prise.
  aim: Orienter la caméra
  aim_hint: Remplissez l'image de feuilles, sans le ciel. Ces images ne sont pas conservées et ne déclenchent aucune alerte.
  aim_leaf: Feuilles visibles
  aim_sharp: Image nette
  aim_soft: "Image floue : réglez la mise au point"
  aim_near: Les feuilles sont assez grandes
  aim_far: "Les feuilles sont petites : rapprochez-la"
  aim_paused: La vue en direct est en pause.
  aim_frozen: Pas de nouvelle image
  spots: Ignorer une zone
  spots_hint: Touchez ce qui trompe la caméra, comme une pince ou une étiquette. Touchez un cercle pour le retirer.
  spots_size: Taille du nouveau cercle
  spots_count: "Zones ignorées : {count}"
  spots_most: Il peut y avoir {count} cercles au plus.
  spots_caution: Une vraie maladie dans un cercle ne sera pas vue. Retirez les cercles si la caméra bouge.
  collected: Étiqueter les photos
  list_leaves: À étiqueter
  list_frames: Vues entières
  list_labelled: Étiquetées
  list_leaves_hint: Les plus utiles viennent d'abord. Cochez des photos, puis acceptez les suggestions ou donnez votre étiquette.
  list_frames_hint: Ne dites une vue saine que si toutes ses feuilles le sont. Ses extraits comptent alors comme sains, sauf s'ils ont leur propre étiquette.
  list_labelled_hint: Les plus récentes viennent d'abord. Cochez des photos pour changer ou retirer leur étiquette.
  grid_empty: Il n'y a pas de photos à étiqueter.
  grid_no_labels: Aucune photo n'a encore d'étiquette.
  grid_preparing: "Photos encore en préparation : {count}. L'ordre s'améliore à mesure qu'elles arrivent."
  grid_offline: "L'appareil est injoignable : les nouvelles photos n'ont pas de suggestion et viennent en dernier."
  grid_sample: "La centrale garde un échantillon régulier. Vues qui ne sont que sur leurs appareils : {count}."
  guess: Suggestion
  weak_guess: Suggestion incertaine
  no_guess: Pas de suggestion
  model_guess: "Suggestion du modèle : {answer}"
  with_frame: Avec sa vue entière
  enlarge: Agrandir
  select_all: Tout cocher
  select_none: Tout décocher
  selected: "Photos cochées : {count}"
  label_as: Étiqueter… ({count})
  accept_guesses: Accepter les suggestions ({count})
  undo_count: Annuler ({count})
  previous: Précédente
  next: Suivant
  add_photos: Ajouter des photos
  add_photos_hint: Vous pouvez ajouter vos photos de cette culture. La centrale les garde pour l'entraînement, sans leur position.
  collect_on: "{name} collecte ses photos pour l'étiquetage."
  collect_off: "{name} ne collecte pas ses photos pour l'étiquetage."
  collect_start: Commencer la collecte
  collect_stop: Arrêter la collecte
  collect_by_config: "La personne qui l'a installé peut l'activer avec « collect: true » dans ses réglages."
  collect_offer: Le modèle peut apprendre cette vue à partir de photos que vous collectez et étiquetez.
  collect_under_way: La collecte est en cours. Étiquetez une centaine de photos, puis faites réentraîner le modèle.

  trend_hours: Les dernières 24 heures
  trend_days: Les 14 derniers jours
  trend_diseased: Maladie
  trend_healthy: Sans maladie
  trend_declined: Incertain
  history: Historique
  whole_history: Toutes les photos
  all_pictures: Toutes
  diseased_only: Avec maladie
  no_history: Il n'y a pas encore de telles photos.
  pictures_missing: "Photos qui ne sont pas arrivées à la centrale et manquent ici : {count}."
  about: Cet appareil
  about_name: Nom
  about_camera: Caméra
  camera_folder: Un dossier de photos
  camera_video: Un fichier vidéo
  camera_simulated: Simulée
  about_interval: Une photo toutes les
  about_unreadable: Photos illisibles
  about_temperature: Température
  about_disk: Espace libre
  about_model: Modèle
  about_version: Version
  fleet: Appareils et modèles
  fleet_models: Sur tous les appareils
  fleet_models_hint: Les photos sombres ne comptent pas. L'accord porte sur les réponses du modèle que quelqu'un a étiquetées.
  fleet_declined: Sans réponse
  fleet_agreed: Accord
  fleet_declined_lately: Sans réponse récemment
  fleet_contact: Contact
  fleet_online: En ligne
  fleet_waiting: En attente sur l'appareil
  fleet_missing: Manquantes sur la centrale
  share_of: "{percent} % de {count}"
  trial: "À l'essai : {model}"
  trial_counts: "Photos comparées : {count}. Réponses différentes : {disagreed}. Sans réponse du modèle à l'essai : {declined}."
  trial_current: En service
  trial_new: À l'essai
  trial_pictures: Photos
  forget: Retirer cet appareil
  forget_sure: Retirer {name} de cette page ? Il reviendra s'il se signale à nouveau.
  fault_details: Détails, en anglais
  device_fault: L'appareil signale une panne. Prévenez la personne qui l'a installé.
  device_camera_failed: La caméra ne donne pas de photos.
  device_no_leaf: La caméra ne voit pas de feuilles. Vérifiez son orientation.
  device_poor_image: Les photos sont trop mauvaises pour être jugées. Vérifiez l'objectif et la lumière.
  device_too_far: Les feuilles sont trop petites pour être jugées. Rapprochez la caméra.
  device_changed: Quelque chose a changé, et la culture ne peut plus être jugée. Allez voir.
  device_unsuited: Le modèle ne convient pas à cette vue et ne peut pas juger la plupart des photos. Déplacez la caméra ou prévenez la personne qui l'a installée.
  device_model_failed: Le modèle ne fonctionne pas.
  device_model_replaced: Le modèle choisi ne fonctionne pas ; un modèle antérieur est utilisé.
  device_only_alarms: Le modèle ne connaît pas les feuilles saines.
  device_disk_unwritable: L'appareil ne peut pas écrire sur son disque. Une coupure de courant ferait perdre ses derniers résultats.
  device_disk_nearly_full: Le disque de l'appareil est presque plein.
  device_outbox_damaged: Les données de l'appareil ont été endommagées, et certaines peuvent manquer.
  device_outbox_full: "Le stockage de l'appareil est plein : il ne prend plus de photos."
  device_blind: Aucune photo utilisable depuis un jour.
  device_advice_unreadable: Le fichier de conseils contient une erreur ; son ancien texte est utilisé.
  device_advice_misspelt: Un nom du fichier de conseils est mal écrit ; ce conseil n'est donc pas affiché.
  device_collection_full: Il n'y a plus de place pour les photos collectées.
  device_collection_failed: Une photo collectée n'a pas pu être enregistrée.
  device_settings_unusable: Les réglages envoyés à l'appareil sont inutilisables.
  device_update_failed: Une mise à jour a échoué.
  device_trial_failed: Le modèle à l'essai ne fonctionne pas.
  device_delegate_failed: L'accélérateur ne fonctionne pas ; l'appareil est donc plus lent.
  device_clock_jumped: L'horloge de l'appareil a sauté ; certaines heures peuvent être fausses.
  device_clash: Deux appareils portent ce nom. Renommez-en un.
  device_too_hot: L'appareil est trop chaud et prend moins de photos. Mettez-le à l'ombre.
  device_picture_failed: Une photo n'a pas pu être traitée.

  crop: Culture
  check_hint: Cadrez une seule feuille, à la lumière du jour mais sans soleil direct.
  check_several: Jusqu'à six feuilles d'une même plante donnent une réponse plus sûre.
  check_private: La centrale ne garde une photo que si vous dites si la réponse est exacte, et jamais avec sa position.
  take_photo: Prendre une photo
  choose_photos: Choisir des photos
  add_leaf: Ajouter une feuille
  new_plant: Une autre plante
  checking: Analyse en cours…
  this_leaf: Cette feuille
  leaves_judged: "Jugées : {judged} sur {count} feuilles"
  leaves_healthy: Ces feuilles semblent saines
  not_finished: Pas encore de réponse
  retake_these: "Reprenez la photo n° {numbers}. Une feuille non jugée peut être malade."
  take_again: Reprendre
  left_out: "{name} a été écarté."
  other_crop: C'est peut-être une autre culture
  check_as: "Tester comme : {crop}"
  photos_waiting: "Photos en attente d'analyse : {count}."
  checker_offline: "{name} n'est pas joignable et ne peut pas tester de feuilles pour l'instant."
  checker_changed: "L'appareil choisi ne peut plus tester de feuilles. La culture est maintenant : {crop}."
  no_checker: Aucun appareil n'est joignable ; impossible de tester une feuille pour l'instant.

  language: Langue
  theme: Écran
  theme_auto: Auto
  theme_light: Clair
  theme_dark: Sombre
  downloads: Données
  download_history: Télécharger l'historique (CSV)
  download_photos: Télécharger les photos d'entraînement ({count} étiquetées)
  phones: Téléphones associés
  this_phone: Ce téléphone
  phone_seen: Utilisé le {day}
  phone_paired: Associé le {day}
  phone_name: Nom du téléphone
  rename: Renommer
  revoke_sure: Retirer à {name} l'accès à cette page ?
  revoke_self: C'est le téléphone que vous tenez. Pour revenir, il faudra un nouveau code d'un autre téléphone associé ou de la centrale.
  revoke_codes: Les codes d'association non utilisés sont aussi annulés.
  revoke_push: Son appli ntfy recevra encore les alertes. Pour l'empêcher, le propriétaire doit changer hub.ntfy.topic et redémarrer la centrale, puis les autres téléphones doivent se réabonner.
  invite: Associer un autre téléphone
  invite_name: À qui est le téléphone ? (facultatif)
  show_code: Afficher le code
  invite_how: Scannez ceci avec l'autre téléphone, ou ouvrez-y {page} et tapez le code. Il sert une fois, pendant {minutes} minutes.
  pair_title: Associez ce téléphone
  pair_how: "Scannez le code QR des Réglages d'un téléphone déjà associé, ou celui de cette commande sur la centrale :"
  pair_type: Ou tapez le code
  pair: Associer
  pairing: Association…

  error_no_hub: Ce téléphone ne joint pas la centrale. Vérifiez qu'il est sur le Wi-Fi de la ferme.
  error_not_paired: Ce téléphone n'est pas associé.
  error_wrong_code: Ce code est faux, déjà utilisé ou trop ancien. Demandez-en un nouveau.
  error_too_many_phones: Trop de téléphones sont associés. Retirez-en un d'abord.
  error_no_name: Saisissez un nom.
  error_no_lan: La centrale n'est pas ouverte aux téléphones. Son propriétaire peut l'ouvrir avec hub.host dans sa configuration.
  error_ntfy_on_loopback: Seule la centrale peut joindre son serveur ntfy. Le propriétaire doit ouvrir ce serveur au réseau de la ferme.
  error_too_many_pages: Trop de pages sont ouvertes sur la centrale. Fermez-en une.
  error_too_often: Trop de demandes. Attendez une minute et réessayez.
  error_busy: Trop de demandes sont en attente. Réessayez dans un instant.
  error_other_site: Cette demande ne vient pas de cette page.
  error_bad_request: La centrale n'a pas compris. Rechargez la page.
  error_offline: L'appareil est déconnecté.
  error_asleep: L'appareil est en veille jusqu'à sa prochaine photo.
  error_online: L'appareil est de nouveau joignable ; il reste donc.
  error_no_answer: L'appareil n'a pas répondu. Réessayez.
  error_device: L'appareil n'a pas pu le faire.
  error_old_device: Le logiciel de l'appareil est trop ancien pour cela.
  error_device_full: La mémoire de l'appareil est pleine.
  error_camera: La caméra n'a pas donné de photo. Vérifiez son câble.
  error_no_new_picture: Il n'y a pas de nouvelle photo à vérifier.
  error_no_live_view: Cette caméra n'a pas de vue en direct.
  error_picture_failed: L'appareil n'a pas pu traiter la photo.
  error_too_many_withdrawals: Il en a reçu trop cette semaine. Ignorez la zone ou faites réentraîner le modèle.
  error_gone: La centrale ne l'a plus.
  error_no_photo: La centrale n'a pas cette photo et ne peut pas l'obtenir de l'appareil.
  error_photo_coming: La photo a été demandée. Elle peut mettre du temps à arriver.
  error_no_model: L'appareil n'a pas de modèle en état.
  error_other_model: Le modèle de l'appareil a changé et ne connaît pas cette réponse.
  error_bad_disease_name: Saisissez un nom de 40 lettres, chiffres et espaces au plus.
  error_not_a_disease: Ce n'est pas un nom de maladie. Choisissez une des autres réponses.
  error_pool_full: Il n'y a plus de place pour des photos de cette culture.
  error_collect_fixed: Les réglages de l'appareil maintiennent la collecte. La personne qui l'a installé peut les changer.
  error_labels_full: Les photos classées ont rempli leur espace. Le propriétaire peut augmenter hub.disk_mb.
  error_storage: La centrale n'a pas pu utiliser son disque, peut-être plein.
  error_too_large: Cette photo est trop grande. Prenez-en une plus petite.
  error_not_a_photo: Ce fichier n'est pas une photo, ou il est endommagé.
  error_too_many_photos: Six feuilles au plus peuvent être testées ensemble.
